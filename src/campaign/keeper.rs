//! Saving a running campaign and showing its progress.

use super::Campaign;
use crate::settle::lock;
use anyhow::Result;
use rustix::time::{ClockId, clock_gettime};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(100);
const CHECKPOINT_PERIOD: Duration = Duration::from_secs(2);
const PAGE_PERIOD: Duration = Duration::from_secs(30);
/// Where there is no terminal, progress is a line this often at first, and then ever less often.
const LOG_PERIOD: Duration = Duration::from_secs(10);

struct Timer {
    period: Duration,
    last: Instant,
}

impl Timer {
    fn is_due(&mut self) -> bool {
        let due = self.last.elapsed() >= self.period;
        if due {
            self.last = Instant::now();
        }
        due
    }
}

impl Campaign<'_> {
    pub(super) fn keep(&self, is_done: impl Fn() -> bool) -> Result<()> {
        let [mut checkpoint, mut pages, mut log] = [CHECKPOINT_PERIOD, PAGE_PERIOD, LOG_PERIOD]
            .map(|period| Timer { period, last: self.started });
        while !is_done() {
            std::thread::park_timeout(TICK);
            if !self.display.is_hidden() {
                self.display.set_message(self.progress());
            } else if log.is_due() {
                eprintln!("{}", self.progress());
                log.period = LOG_PERIOD.max(self.started.elapsed() / 2);
            }
            if checkpoint.is_due() {
                self.checkpoint()?;
            }
            if pages.is_due() {
                lock(&self.folder).write_pages(&self.plan.known)?;
            }
        }
        Ok(())
    }

    pub(super) fn checkpoint(&self) -> Result<()> {
        // Held throughout, so that no count is saved of a case that would run again after a kill.
        let state = &mut *lock(&self.state);
        let own = Duration::try_from(clock_gettime(ClockId::ProcessCPUTime))?.as_secs_f64();
        state.tally.seconds = self.seconds();
        state.tally.cpu_seconds = self.earlier.cpu_seconds + own + state.worker_cpu_seconds;
        state.tally.features = state.resume.features.len();
        state.tally.mark_time();
        state.resume.save(&self.plan.out)?;
        let mut folder = lock(&self.folder);
        folder.save_campaign(&self.id, &state.tally)?;
        Ok(folder.flush()?)
    }

    fn progress(&self) -> String {
        let state = lock(&self.state);
        let seconds = self.started.elapsed().as_secs_f64();
        let searches = self.plan.subjects.iter().zip(&state.searches);
        let searches: Vec<_> = searches
            .map(|(settings, search)| format!("{} {}", settings.subject, search.taken))
            .collect();
        let cases: u64 = state.searches.iter().map(|search| search.taken).sum();
        format!(
            "{seconds:.0} s: {} cases ({:.0}/s), {} new, {} to reduce{}",
            searches.join(", "),
            cases as f64 / seconds,
            lock(&self.folder).findings().filter(|(_, finding)| finding.known.is_none()).count(),
            state.backlog.len(),
            if state.search_ended.is_some() { "; finishing the reports" } else { "" },
        )
    }
}
