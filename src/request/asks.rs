//! What a step's own words say about the kind of proof that fits it.

use crate::patterns::pattern;
use crate::run::{Step, StepSource};

/// A step, read for what it asks.
pub struct Asks<'a> {
    pub step: &'a Step,
    /// In lower case, without an id such as `T002 [P]`.
    title: String,
}

impl<'a> Asks<'a> {
    pub fn of(step: &'a Step) -> Self {
        let id = pattern!(r"^(?:[a-z]+-?\d+[\d.]*:?\s+|\[\w+\]\s+)*");
        let title = id.replace(&step.text.to_lowercase(), "").trim_end_matches(['.', '!', ' ']).to_owned();
        Self { step, title }
    }

    fn whole(&self) -> String {
        format!("{}\n{}", self.step.text, self.step.detail)
    }

    /// The words that may be paths, in its title and its detail.
    pub fn paths(&self) -> Vec<String> {
        let whole = self.whole();
        let words = whole.split(|c: char| c.is_whitespace() || "`'\"()<>,;*|@".contains(c));
        let paths = words.filter(|word| !word.contains("://")).filter_map(|word| {
            let path = word.trim_start_matches("./").split(['#', ':']).next()?.trim_end_matches(['.', '!', '?']);
            let is_path = pattern!(r"[^.]\.[A-Za-z]\w{0,8}$|^\.\w|\w/\w|^(?:Makefile|Dockerfile|LICENSE|[Jj]ustfile)$");
            is_path.is_match(path).then(|| path.to_owned())
        });
        paths.collect()
    }

    /// The names in its title that are written as code: `name()`, or in backticks.
    pub fn named_code(&self) -> Vec<&'a str> {
        let named = pattern!(r"`-*(?:\w+(?:\.|::))*([A-Za-z_][\w-]{2,})(?:\([^`]*\))?`|(\w{2,})\(");
        let is_file = pattern!(r"^`[\w./-]+\.(?:py|rs|go|[cm]?[jt]sx?|md|json|toml|ya?ml|txt|html|css|java|rb)`$");
        let found = named.captures_iter(&self.step.text).filter(|found| {
            let is_scope = self.step.text[found.get_match().end()..]
                .split_once(')')
                .is_some_and(|(_, rest)| rest.starts_with([':', '!']));
            !is_file.is_match(&found[0]) && !is_scope && !self.step.text[found.get_match().end()..].starts_with("s)")
        });
        found.filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str())).collect()
    }

    /// The function in "Add `median()`", which has to be in the code whatever its test says.
    pub fn code_to_add(&self) -> Option<&'a str> {
        let adds = pattern!(
            r"^(?:add|implement|create|write)(?: an?| the)?(?: new)?(?: function| method)? `?[\w.:]+\([^)]*\)`?(?:$|[,:]| (?:to|in|function|method|that|which)\b)"
        );
        self.named_code().first().copied().filter(|_| adds.is_match(&self.title) && !self.speaks_of_tests())
    }

    /// The name in "Remove `old_round`" or "Rename `get_usr` to `find_user`", which must not stay defined.
    pub fn code_to_remove(&self) -> Option<&'a str> {
        let removes = pattern!(
            r"^(?:(?:remove|delete|drop)(?: the)?(?: \w+)? `?\w+(?:\(\))?`?(?: function| method| class)?",
            r"|rename(?: the)? `?\w+(?:\(\))?`? to `?[a-z]\w*(?:\(\))?`?)(?: everywhere)?$",
        );
        let may_stay = pattern!(r"(?i-u)alias|deprecat|wrapper|compatib").is_match(&self.step.detail);
        self.named_code().first().copied().filter(|_| removes.is_match(&self.title) && !may_stay)
    }

    /// Whether it asks only for a change to the README or the changelog.
    pub fn is_only_for_a_document(&self) -> bool {
        pattern!(r"(?:readme|changelog)$").is_match(&self.title) && !pattern!(r"\band\b|,").is_match(&self.title)
    }

    pub fn speaks_of_imports(&self) -> bool {
        pattern!(r"import|export|depend|\buse\b|lint|unused|tidy|clean").is_match(&self.title)
    }

    pub fn speaks_of_layout(&self) -> bool {
        pattern!(r"format|white ?space|indent|wrap|blank|newline|line ending|layout|lint|style").is_match(&self.title)
    }

    /// What the step is about: the code that it names, or the one word that it asks to add.
    pub fn subjects(&self) -> Vec<String> {
        let added =
            pattern!(r"^(?:add|implement|create|write)(?: an?| the)? (\w{2,})(?: function| method| to .*| in .*)?$");
        match self.named_code().as_slice() {
            [] if self.is_for_tests() => Vec::new(),
            [] => Vec::from_iter(added.captures(&self.title).map(|found| found[1].to_owned())),
            named => named.iter().map(|name| (*name).to_owned()).collect(),
        }
    }

    /// "Add tests for the parser" is; "Add a parser, with tests" asks for more.
    pub fn is_for_tests(&self) -> bool {
        let tests = pattern!(
            r"^(?:(?:add|write|create|update|extend|expand|improve|include|adjust)(?: \S+){0,3}? |(?:\w+ )?)",
            r"(?:tests?|testing|specs?|test cases?|coverage)(?:$|[:(]| (?:for|of|to|in|that|covering|on|with|case|coverage|[-–—(]))",
            r"|^tests? |^cover .* with (?:\w+ )?tests$",
        );
        let Some(found) = tests.find(&self.title) else {
            return false;
        };
        let asks_for_more = pattern!(r"\b(?:and|with|plus|fix|mend|remove|delete|run|make|skip)\b|,");
        let head = found.as_str().split("test").next().unwrap_or_default();
        !self.only_runs_checks() && (head.starts_with("cover") || !asks_for_more.is_match(head))
    }

    /// The words that say which tests are asked for. None for "Add tests".
    pub fn test_topics(&self) -> Vec<&str> {
        let filler = pattern!(
            r"^(?:add|write|create|update|extend|expand|improve|include|adjust|cover\w*|tests?|testing|specs?|cases?|unit|new",
            r"|for|the|all|them|these|those|this|that|each|every\w*|above|with|and|some|more|changes?|code|functions?|also|behaviou?r)$",
        );
        let words = pattern!(r"\w{3,}").find_iter(&self.title).map(|word| word.as_str());
        words.filter(|word| !filler.is_match(word)).collect()
    }

    pub fn speaks_of_tests(&self) -> bool {
        mentions_tests(&self.title)
    }

    /// "Update the fixtures for cart.py" does; "Fix cart.py, and test it" does not.
    pub fn begins_with_tests(&self) -> bool {
        pattern!(r"\S*\w[./]\w").split(&self.title).next().is_some_and(mentions_tests)
    }

    /// "Run the tests", "Make sure that lint passes", "Run `mypy`".
    pub fn only_runs_checks(&self) -> bool {
        let checks = pattern!(
            r"^(?:(?:re-?run|run|make|sure|ensure|verify|check|confirm|that|then|finally|and|all|the|full|whole|existing|unit|still",
            r"|nothing|else|breaks|broke|works|no|regressions|there|everything|it|they|tests?|suite|checks?|lint\w*|pass\w*|green|clean|is|are|must|should|again|to|with|`[^`]+`)(?:[ ,:]+|$))+$",
        );
        let has_verb = pattern!(r"\b(?:re-?run|run|pass\w*|green|breaks|broke|works|regressions)\b");
        checks.is_match(&self.title) && has_verb.is_match(&self.title) && !self.title.starts_with("make `")
    }

    pub fn speaks_of_lint(&self) -> bool {
        self.title.contains("lint")
    }

    /// The commands in backticks in its title.
    pub fn commands(&self) -> impl Iterator<Item = &'a str> {
        self.step.text.split('`').skip(1).step_by(2)
    }

    /// Whether a change to comments, documentation or layout alone may be what it wants.
    pub fn is_for_prose(&self) -> bool {
        let prose = pattern!(
            r"\bdo[ck](?:s|u\w*|string\w*)?\b|\w+doc\b|readme|changelog|describe|explain|\btypos?\b|spelling|wording|reword|grammar",
            r"|licen[sc]e|copyright|\bmention|badge|reformat|formatting|whitespace|indent|write-?up|summari[sz]e|\badr\b|release (?:notes|prep)",
            r"|文档|文件|注释|ドキュメント|документ",
            // These are also things that programs handle, so they count only as what the step is to change.
            r"|^(?:\w+ (?:(?:an?|the|all|some) )?(?:[\w-]+ ){0,2}?)?(?:comments?|todos?|fixmes?|examples?|guides?|manual|section|usage|instructions)\b",
            r"|^(?:(?:fix|update|correct|improve|write|remove) (?:(?:an?|the|all|some) )?(?:[\w-]+ )?|add an? (?:short |brief |quick )?)?(?:links?|notes?|description|summary|spec)\b",
            r"|^write (?:an? |the )?(?:\w+ )?report\b",
        );
        // In `describe()` or `link_to`, such a word is only a name.
        prose.is_match(&pattern!(r"`[^`.]*`|\w+\(|\w+_\w+").replace_all(&self.title, ""))
    }

    /// Whether it speaks of what this kind of check shows.
    pub fn is_for_check(&self, kind: &str) -> bool {
        let words = match kind {
            "committed" => pattern!(r"\bcommit"),
            "pushed" => pattern!(r"\bpush"),
            "pr" => pattern!(r"\b(?:prs?|mr|pull.?request)\b"),
            "ci" => pattern!(r"\b(?:ci|green|pipeline|actions|checks)\b"),
            "http" => pattern!(r"deploy|release|ship|\blive\b|serv|publish|roll|staging|prod|http|url|endpoint|health"),
            _ => return true,
        };
        words.is_match(&self.title)
    }

    pub fn is_for_shipping(&self) -> bool {
        // As a verb only: "add push notifications" ships nothing.
        pattern!(
            r"(?:^|[,;&] ?|\b(?:and|then) )(?:git )?(?:push|deploy|publish|release|ship)(?:[ .,]|$)",
            r"|\b(?:open|create|raise|submit|send|make) (?:an? |the )?(?:\w+ )?(?:pr|mr|(?:pull|merge).?request)\b",
            r"|\b(?:ci|pipeline) (?:is |to be |to )?(?:green|pass)|\b(?:wait for|check|watch) (?:the )?ci\b|\bcut (?:a|the) release\b",
        )
        .is_match(&self.title)
    }

    /// Whether the person gave this very command under the step.
    pub fn gives_command(&self, command: &str) -> bool {
        let whole = self.whole();
        let stands_alone = |(start, _): (usize, &str)| {
            let before = pattern!(r"(?:^|[`>:$\n]|\b[Rr]un)[ \t]*$").is_match(&whole[..start]);
            before && pattern!(r"^\.?[ \t]*(?:$|[`<\n])").is_match(&whole[start + command.len()..])
        };
        self.step.source != StepSource::Agent && whole.match_indices(command).any(stands_alone)
    }
}

fn mentions_tests(text: &str) -> bool {
    pattern!(r"test|\bspecs?\b|fixture|snapshot|coverage|\bmock").is_match(text)
}

/// Whether an item tells someone to do something, as a log's line or an observation does not.
pub fn reads_as_order(step: &Step) -> bool {
    let verbs = pattern!(
        r"^(?:please )?(?:add|fix|mend|remove|delete|drop|rename|move|update|change|implement|create|write|make|refactor",
        r"|replace|support|document|describe|extract|use|convert|migrate|upgrade|bump|handle|split|merge|port|improve",
        r"|reject|validate|check|cache|log|return|allow|prevent|stop|show|send|retry|ensure|let|set|sort|test|clean|optimi[sz]e)\s",
        r"|\b(?:must|should|needs? to)\b",
    );
    verbs.is_match(&Asks::of(step).title)
}
