//! Finding the entry points of HLSL, which a build script names and the source does not.
//!
//! An entry point is a function that nothing calls, with a stage's attribute or with semantics.

use super::kind::stage_called;
use super::text::tokens;
use std::collections::BTreeMap;

const ATTRIBUTES: [(&str, &str); 4] = [
    ("numthreads", "comp"),
    ("maxvertexcount", "geom"),
    ("patchconstantfunc", "tesc"),
    ("domain", "tese"),
];

/// The semantics in each struct, in capitals.
type Structs<'t> = BTreeMap<&'t str, Vec<String>>;

struct Function<'t> {
    name: &'t str,
    /// The attributes and the return type.
    before: &'t [&'t str],
    parameters: &'t [&'t str],
    /// The semantic of the result.
    after: &'t [&'t str],
    body: &'t [&'t str],
}

/// Each one's stage suffix and name. `named` is the stage that the file's name gives.
pub(super) fn entry_points(text: &str, named: Option<&'static str>) -> Vec<(&'static str, String)> {
    let code: String = text.split_inclusive('\n').filter(|l| !l.trim().starts_with('#')).collect();
    let words = tokens(&code);
    let (functions, structs) = declarations(&words);
    let is_called = |name| functions.iter().any(|f| f.body.windows(2).any(|w| w == [name, "("]));
    let roots = functions.iter().filter(|function| !is_called(function.name));
    let mut found = Vec::from_iter(roots.filter_map(|f| Some((f.stage(&structs)?, f.name))));
    found.dedup();
    if let Some(named) = named {
        if functions.iter().any(|function| function.name == "main") || found.is_empty() {
            found = vec![(named, "main")];
        } else if found.iter().any(|entry| entry.0 == named) {
            found.retain(|entry| entry.0 == named);
        }
    }
    found.into_iter().map(|(stage, name)| (stage, name.to_owned())).collect()
}

/// The index of the bracket that closes the one at `open`, or the end.
fn closing(words: &[&str], open: usize) -> usize {
    let mut depth = 0;
    let closes = |word: &&str| {
        depth += i32::from(matches!(*word, "(" | "[" | "{"));
        depth -= i32::from(matches!(*word, ")" | "]" | "}"));
        depth == 0
    };
    words[open..].iter().position(closes).map_or(words.len(), |length| open + length)
}

fn declarations<'t>(mut words: &'t [&'t str]) -> (Vec<Function<'t>>, Structs<'t>) {
    let (mut functions, mut structs) = (Vec::new(), Structs::new());
    while let Some(end) = words.iter().position(|word| matches!(*word, ";" | "{")) {
        let (head, close) = (&words[..end], closing(words, end));
        if words[end] == "{" {
            let body = &words[end + 1..close];
            match head {
                ["struct", name, rest @ ..] => {
                    let all = [semantics(rest, &structs), semantics(body, &structs)].concat();
                    structs.insert(*name, all);
                }
                ["cbuffer" | "tbuffer", ..] => {}
                _ => functions.extend(Function::read(head, body)),
            }
        }
        words = words.get(close + 1..).unwrap_or_default();
    }
    (functions, structs)
}

/// Those that stand in `words`, and those of the structs that they name.
fn semantics(words: &[&str], structs: &Structs) -> Vec<String> {
    let own = words.windows(2).filter(|two| two[0] == ":").map(|two| two[1].to_ascii_uppercase());
    let mut all =
        Vec::from_iter(own.chain(words.iter().filter_map(|w| structs.get(w)).flatten().cloned()));
    all.sort();
    all.dedup();
    all
}

impl<'t> Function<'t> {
    fn read(head: &'t [&'t str], body: &'t [&'t str]) -> Option<Self> {
        let mut open = 0;
        while *head.get(open)? != "(" {
            open = if head[open] == "[" { closing(head, open) } else { open } + 1;
        }
        let (close, (name, before)) = (closing(head, open), head[..open].split_last()?);
        let (parameters, after) = (&head[open + 1..close], head.get(close + 1..)?);
        (!before.contains(&"=")).then_some(Self { name, before, parameters, after, body })
    }

    fn stage(&self, structs: &Structs) -> Option<&'static str> {
        let declared = self.before.windows(3).find(|three| three[..2] == ["shader", "("]);
        let attribute = ATTRIBUTES.iter().find(|row| self.before.contains(&row.0));
        let declared = declared.and_then(|three| stage_called(three[2].trim_matches('"')));
        if let Some(stage) = declared.or(attribute.map(|row| row.1)) {
            return Some(stage);
        }
        let result = &self.before[self.before.len().saturating_sub(1)..];
        let mut outputs = [semantics(result, structs), semantics(self.after, structs)].concat();
        let (mut inputs, mut is_complete) = (Vec::new(), true);
        for parameter in self.parameters.split(|word| *word == ",").filter(|p| !p.is_empty()) {
            let own = semantics(parameter, structs);
            is_complete &= !own.is_empty() || parameter.contains(&"uniform");
            let is_output = parameter.iter().any(|word| matches!(*word, "out" | "inout"));
            if is_output { &mut outputs } else { &mut inputs }.extend(own);
        }
        let has = |all: &[String], start: &str| all.iter().any(|each| each.starts_with(start));
        match () {
            () if self.name == "main" && outputs.is_empty() => Some("frag"),
            () if !is_complete && self.name != "main" => None,
            () if has(&outputs, "SV_TESSFACTOR") => None,
            () if has(&outputs, "SV_TARGET") || has(&outputs, "SV_DEPTH") => Some("frag"),
            () if has(&outputs, "SV_POSITION") || has(&outputs, "POSITION") => Some("vert"),
            () if has(&inputs, "SV_POSITION") && result == ["void"] => Some("frag"),
            () if outputs.iter().all(|each| each.starts_with("COLOR")) => {
                (!outputs.is_empty()).then_some("frag")
            }
            () => Some("vert"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entry_points_are_told_from_helpers() {
        let text = "cbuffer C : register(b0) { float4x4 m; }
            struct V { float4 p : SV_Position; };
            static const float w[2] = { f(1), 2 };
            V make(float3 p) { V v; return v; }
            float shade(V v) { return 1; } // float4 old() : SV_Target {}
            V VSMain(float3 p : POSITION) { return make(p); }
            void Depth(V v) { clip(-1); }
            void PSMain(V v, out float4 c : SV_TARGET0) { c = 1; }
            [numthreads(8, 1, 1)] void Blur() {}";
        let names = |named| {
            Vec::from_iter(entry_points(text, named).into_iter().map(|e| e.0.to_owned() + &e.1))
        };
        assert_eq!(names(None), ["vertVSMain", "fragDepth", "fragPSMain", "compBlur"]);
        assert_eq!(names(Some("vert")), ["vertVSMain"]);
        assert_eq!(entry_points("float4 tint(float4 c) { return c; }", None), []);
    }
}
