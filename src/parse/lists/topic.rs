//! What a heading, or the line before a list, says that the list is.

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Topic {
    Work,
    #[default]
    Unknown,
    /// In a plan it describes the work. In a prompt it may be all that is asked for.
    Description,
    /// Never the job in a plan, and often the job in a prompt.
    Goal,
    Verification,
    Aside,
    Optional,
}

const OPTIONAL: &str = "optional|optionally|optional tasks|optional steps|optional extras|optional \
    enhancements|nice to have|nice to haves|stretch goals|out of scope|not in scope|non \
    goals|future work|future enhancements|future improvements|someday|可选";
const VERIFICATION: &str = "verification|verify|verification steps|verification plan|verification \
    checklist|how to verify|to verify|how to test|test plan|manual testing|success \
    criteria|definition of done|self review|self review checklist|验证|検証";
const ASIDE: &str = "context|background|note|notes|constraints|constraint|rules|guidelines|conventions|assumptions|question|questions|to \
    reproduce|reproduce|reproduction|reproduction steps|repro|repro \
    steps|environment|versions|log|logs|output|stack \
    trace|traceback|backtrace|observations|references|reference|links|resources|examples|example|risks|alternatives|alternatives \
    considered|considerations|trade offs|tradeoffs|decisions|root cause|causes|analysis|current \
    state|current behavior|current behaviour|actual behavior|actual behaviour|actual \
    result|symptoms|tried|tried so far|already done|done so far|fyi|keep in mind|legend|table of \
    contents|contents|tech stack|before you file|before submitting|preflight checklist|not \
    change|not changed|not changing|not modified|not doing|not to \
    do|背景|备注|注意|注意事项|复现步骤|重现步骤|再現手順|hinweise|kontext|notas|contexto|contexte";
const GOAL: &str = "goal|goals|objective|objectives|目标";
const DESCRIPTION: &str = "summary|overview|problem|problems|issues|issues \
    found|findings|requirements|design|architecture|scope|files|files to modify|files to \
    change|files to create|files modified|files changed|files touched|files \
    summary|behavior|behaviour|flow|edge \
    cases|dependencies|prerequisites|options|testing|tests|order|benefits|insight|how it \
    works|problem statement|structure|问题";
const WORK: &str = "changes|implementation|steps|tasks|todo|todos|to \
    do|plan|approach|solution|fixes|please|do this|do the following|action \
    items|backlog|work|also|proposed changes|proposed solution|实现|任务|步骤";
/// Such a word makes a sentence a request, however it ends.
const REQUEST: &str = "fix|address|implement|add|update|remove|change|apply|handle|resolve|write|create|make|improve|need|needs|want|can \
    you|could you|can we|build|support|rename|forget|do the|do these|work through|clean up";
/// `Here are the steps to reproduce`, `I have a few questions`.
const INTRODUCTION: [&str; 11] =
    ["here", "i", "we", "few", "some", "couple", "steps", "following", "these", "what", "this"];
/// `Open questions` is a label for questions, and `Release notes` is none for notes.
const QUALIFIERS: &str = "a|the|my|our|and|for|of|to|how|more|other|open|key|additional|further|important|general|\
    extra|relevant|related|known|technical|design|implementation|architecture|architectural|manual|final|quick|two|\
    three|possible|error|console|test|full|bug|problem|project|files|already|just|please|risks|notes|context|background";
const LONGEST_PHRASE: usize = 3;

const TOPICS: [(&str, Topic); 6] = [
    (OPTIONAL, Topic::Optional),
    (VERIFICATION, Topic::Verification),
    (ASIDE, Topic::Aside),
    (GOAL, Topic::Goal),
    (DESCRIPTION, Topic::Description),
    (WORK, Topic::Work),
];

impl Topic {
    pub fn of_label(label: &str) -> Self {
        let label = label.trim().trim_end_matches([':', '：', '*', '.']).to_lowercase();
        if label.ends_with("(optional)") {
            return Self::Optional;
        }
        let sentence = label.rsplit(". ").next().unwrap_or_default();
        let sentence = sentence.split(" (").next().unwrap_or_default();
        // In `Phase: error context`, what follows the colon is a name.
        match sentence.split_once([':', '：', '—']) {
            Some((_, rest)) if Self::of_sentence(rest) == Self::Work => Self::Work,
            Some((name, _)) => Self::of_sentence(name),
            None => Self::of_sentence(sentence),
        }
    }

    /// For a heading that may itself be a step, where `Release notes` is work and only `Notes` is
    /// not.
    pub fn of_title(title: &str) -> Self {
        let title = title.to_lowercase();
        let phrase = words(&title).join(" ");
        match Self::named(&phrase) {
            _ if title.ends_with("(optional)") => Self::Optional,
            Some(topic) => topic,
            None if is_among(&phrase, REQUEST) => Self::Work,
            None => Self::Unknown,
        }
    }

    fn named(phrase: &str) -> Option<Self> {
        TOPICS.into_iter().find(|(table, _)| is_among(phrase, table)).map(|(_, topic)| topic)
    }

    /// A label ends in its topic. A word for work may stand anywhere.
    fn of_sentence(sentence: &str) -> Self {
        let words = words(sentence);
        let has_request = is_request(&words);
        let names_work = phrases(&words).any(|phrase| is_among(&phrase, WORK));
        let forbids =
            matches!(words[..], ["do", "not", ..] | ["don", "t", ..] | ["never" | "avoid", ..]);
        if forbids && !words.contains(&"forget") && !names_work {
            return Self::Aside;
        }
        for length in (1..=LONGEST_PHRASE.min(words.len())).rev() {
            let (before, ending) = words.split_at(words.len() - length);
            let Some(topic) = Self::named(&ending.join(" ")) else {
                continue;
            };
            let is_label = before.iter().all(|word| is_among(word, QUALIFIERS))
                || before.iter().any(|word| INTRODUCTION.contains(word))
                || matches!(topic, Self::Description | Self::Goal);
            if is_label && !is_request(before) {
                return topic;
            }
        }
        if !has_request && starts_as_aside(&words) {
            return Self::Aside;
        }
        if has_request || names_work { Self::Work } else { Self::Unknown }
    }

    pub fn is_never_asked_for(self) -> bool {
        matches!(self, Self::Verification | Self::Aside | Self::Optional)
    }

    pub fn is_never_planned(self) -> bool {
        self.is_never_asked_for() || self == Self::Goal
    }
}

/// `Questions for you`, `How to reproduce it`, `I did the following`.
fn starts_as_aside(words: &[&str]) -> bool {
    match words {
        ["i" | "we", "did" | "tried" | "ran" | "noticed", ..] => true,
        [first, "for" | "from" | "about" | "to" | "on", ..] if is_among(first, ASIDE) => true,
        _ => words.contains(&"reproduce") || words.contains(&"repro"),
    }
}

fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

fn phrases(words: &[&str]) -> impl Iterator<Item = String> {
    (1..=LONGEST_PHRASE).flat_map(|length| words.windows(length)).map(|words| words.join(" "))
}

fn is_request(words: &[&str]) -> bool {
    phrases(words).any(|phrase| is_among(&phrase, REQUEST))
}

fn is_among(phrase: &str, table: &str) -> bool {
    table.split('|').any(|known| known == phrase)
}
