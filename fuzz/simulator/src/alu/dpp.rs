//! Data-parallel primitives: the first source comes from another lane.

use crate::each_lane;
use crate::syntax::Line;
use crate::wave::Wave;

pub(super) const MODIFIERS: &str = "quad_perm dpp8 row_shl row_shr row_ror wave_shl wave_shr \
    wave_rol wave_ror row_mirror row_half_mirror row_bcast row_share row_xmask row_mask bank_mask \
    bound_ctrl fi";

pub(super) struct Dpp {
    /// For each lane, where it reads; `None` if that is off the end.
    from: Box<[Option<u8>; 64]>,
    enabled: u64,
    /// A lane with no valid source reads zero. Otherwise it is left alone.
    reads_zero: bool,
    reads_inactive: bool,
}

impl Dpp {
    pub(super) fn of(line: &Line) -> Option<Self> {
        let is_control = |name: &str| MODIFIERS.split(' ').take(14).any(|known| known == name);
        let (control, _) = line.modifiers.iter().find(|row| is_control(&row.0))?;
        let (list, by) = (line.list(control), line.number(control).unwrap_or(0) as u8);
        let from = |lane: u8| {
            let (row, within) = (lane & !15, lane & 15);
            match control.as_str() {
                "quad_perm" | "dpp8" => {
                    let list = list.as_ref()?;
                    let place = lane % list.len() as u8;
                    Some(lane - place + list[usize::from(place)])
                }
                "row_shl" => (within + by < 16).then(|| lane + by),
                "row_shr" => (within >= by).then(|| lane - by),
                "row_ror" => Some(row | within.wrapping_sub(by) & 15),
                "wave_shl" => (lane < 63).then(|| lane + 1),
                "wave_shr" => lane.checked_sub(1),
                "wave_rol" => Some((lane + 1) & 63),
                "wave_ror" => Some(lane.wrapping_sub(1) & 63),
                "row_mirror" => Some(lane ^ 15),
                "row_half_mirror" => Some(lane ^ 7),
                "row_bcast" if by == 15 => row.checked_sub(1),
                "row_bcast" => (lane >= 32).then_some(31),
                "row_share" => Some(row | by),
                _ => Some(lane ^ by),
            }
        };
        let [rows, banks] = ["row_mask", "bank_mask"].map(|name| line.number(name).unwrap_or(15));
        let is_enabled = |lane: &u32| rows >> (lane / 16) & banks >> (lane / 4 % 4) & 1 == 1;
        Some(Self {
            from: Box::new(std::array::from_fn(|lane| from(lane as u8))),
            enabled: (0..64).filter(is_enabled).fold(0, |mask, lane| mask | 1 << lane),
            reads_zero: line.has("bound_ctrl") || control == "dpp8",
            reads_inactive: line.has("fi"),
        })
    }

    /// Where each lane reads, or `None` for zero. Takes the lanes that do not write from `lanes`.
    pub(super) fn routes(&self, wave: &Wave, lanes: &mut u64) -> [Option<u8>; 64] {
        let readable = if self.reads_inactive { wave.all_lanes() } else { *lanes };
        let routes = self.from.map(|from| from.filter(|from| readable >> from & 1 == 1));
        let writes = |lane: &usize| self.reads_zero || routes[*lane].is_some();
        *lanes = each_lane(*lanes & self.enabled).filter(writes).fold(0, |mask, l| mask | 1 << l);
        routes
    }
}
