//! What the person has said that no run holds yet, and the list in it that they mean.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Listed, MOST_STEPS};
use crate::parse::lists::{self, named, questions};
use crate::parse::patterns::pattern;
use crate::rules::run::{Part, PartKind, StepSource};

/// Of the talk before the prompt that begins a run.
const MOST_EARLIER_PROMPTS: usize = 20;
const MOST_EARLIER_BYTES: usize = 100_000;
/// A prompt of this many characters rests on what came before it.
const SHORT_PROMPT: usize = 40;
/// "Go ahead" means a list that at most this many other prompts have followed.
const MOST_PROMPTS_BETWEEN: usize = 3;

/// Gives the path and the text of the file that a prompt calls by this name.
pub type ReadFile<'a> = &'a dyn Fn(&str) -> Option<(String, String)>;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Talk {
    pub parts: Vec<Part>,
    /// Found as it was said, before the agent could edit a file that it names.
    latest_list: Option<Listed>,
    /// The prompts that have turned to something else since that list was meant.
    prompts_between: usize,
    /// What is typed while the agent works is a remark on that work.
    is_turn_open: bool,
    /// When the person last turned to other work.
    pub since: Option<Timestamp>,
    /// How many numbered questions the agent's last message asked.
    #[serde(default)]
    pub open_questions: usize,
}

impl Talk {
    pub fn add(&mut self, mut part: Part, read_file: ReadFile, now: Timestamp) {
        // A hook that is registered twice hears everything twice.
        if part.text.trim().is_empty() || (self.is_turn_open && self.last_said() == part.text) {
            return;
        }
        let before = self.listed().cloned();
        let asked = std::mem::take(&mut self.open_questions);
        let mut found = steps_in(&part, read_file);
        let answers = found.take_if(|it| {
            it.source == StepSource::Prompt && questions::are_answered_by(asked, &it.list)
        });
        if answers.is_some() {
            log::debug!(
                "the numbered list answers the agent's {asked} questions, so it gives no steps"
            );
        }
        part.has_steps = found.is_some();
        if found.is_some() || takes_back(&part.text) {
            self.latest_list = found;
            self.prompts_between = 0;
        } else if answers.is_none() {
            self.follow(&part, read_file);
        }
        if before.as_ref() != self.listed()
            || (before.is_none() && !self.is_turn_open && !is_go_ahead(&part.text))
        {
            self.since = Some(now);
        }
        self.is_turn_open = true;
        self.parts.push(part);
        self.drop_oldest();
    }

    /// Settles whether a part with no steps of its own still means the latest list.
    fn follow(&mut self, part: &Part, read_file: ReadFile) {
        let is_plan =
            self.latest_list.as_ref().is_some_and(|listed| listed.source == StepSource::Plan);
        // A bare "yes" answers whatever came last.
        let says_go =
            pattern!(r"(?i-u)\b(?:go|do|proceed|continue|start|implement)\b").is_match(&part.text);
        if (says_go && is_go_ahead(&part.text)) || part.kind == PartKind::Plan {
            self.recall();
        } else if self.prompts_between > 0
            || !(is_plan || self.is_turn_open || rests_on_the_last(&part.text))
        {
            log::debug!("the prompt turns to something else, so no earlier list is its job");
            self.set_back();
        }
        // The person may have edited the file between turns.
        if !self.is_turn_open
            && let Some(Listed {
                file: Some(Part { kind: PartKind::NamedFile(path), .. }),
                list,
                ..
            }) = &self.latest_list
        {
            // Once its boxes are ticked, its other lists must not take their place.
            self.latest_list = read_file(path)
                .and_then(|(path, text)| in_named_file(path, &text, !list.has_boxes));
        }
    }

    /// The person says to go on with what was discussed.
    pub fn recall(&mut self) {
        if self.prompts_between <= MOST_PROMPTS_BETWEEN {
            self.prompts_between = 0;
        }
    }

    /// The list has been worked on outside any run.
    pub fn set_back(&mut self) {
        self.prompts_between += 1;
    }

    pub fn end_turn(&mut self) {
        self.is_turn_open = false;
    }

    pub fn listed(&self) -> Option<&Listed> {
        if self.prompts_between == 0 { self.latest_list.as_ref() } else { None }
    }

    pub fn last_said(&self) -> &str {
        self.parts.last().map_or("", |part| &part.text)
    }

    /// How many of its parts are only the talk that led to the request.
    pub fn lead_in(&self) -> usize {
        let of_list =
            self.listed().and_then(|_| self.parts.iter().rposition(|part| part.has_steps));
        let own = if rests_on_the_last(self.last_said()) { 2 } else { 1 };
        of_list.unwrap_or(self.parts.len().saturating_sub(own))
    }

    pub fn without_steps(mut self) -> Self {
        self.parts.iter_mut().for_each(|part| part.has_steps = false);
        Self { latest_list: None, ..self }
    }

    /// How many steps it lists, if that is more than a run can hold.
    pub fn oversized(&self) -> Option<usize> {
        self.listed().map(|listed| listed.list.items.len()).filter(|steps| *steps > MOST_STEPS)
    }

    fn drop_oldest(&mut self) {
        // A short prompt rests on the one before, however long that is.
        let kept = self.parts.len().saturating_sub(2);
        let mut bytes = 0;
        let fitting =
            self.parts[..kept].iter().rev().take(MOST_EARLIER_PROMPTS - 1).take_while(|part| {
                bytes += part.text.len();
                bytes <= MOST_EARLIER_BYTES
            });
        let dropped = kept - fitting.count();
        if dropped > 0 {
            self.parts.splice(..dropped, [Part::new(PartKind::Gap, "(Earlier talk is left out.)")]);
        }
    }
}

fn steps_in(part: &Part, read_file: ReadFile) -> Option<Listed> {
    let (source, list) = match &part.kind {
        PartKind::TaskFile(path) => (
            StepSource::TaskFile,
            lists::in_task_file(path.as_deref().unwrap_or_default(), &part.text)?,
        ),
        PartKind::Plan => (StepSource::Plan, lists::in_plan(&part.text)?),
        PartKind::Prompt => match lists::in_prompt(&part.text) {
            Some(list) => (StepSource::Prompt, list),
            None => return in_named_files(&part.text, read_file),
        },
        PartKind::NamedFile(_) | PartKind::Gap => return None,
    };
    Some(Listed { source, list, file: None })
}

fn is_short(prompt: &str) -> bool {
    prompt.trim().chars().count() <= SHORT_PROMPT
}

fn rests_on_the_last(prompt: &str) -> bool {
    let assent = pattern!(
        r"(?i-u)^(?:(?:ok|okay),? )?(?:yes|yep|yeah|sure|go ahead|proceed|sounds good|looks good|lgtm)\b"
    );
    is_short(prompt) || assent.is_match(prompt.trim_start())
}

pub fn may_ask_for_work(prompt: &str) -> bool {
    let is_mere_question = is_short(prompt) && prompt.ends_with('?');
    !is_go_ahead(prompt) && !is_mere_question
}

fn takes_back(prompt: &str) -> bool {
    let dismissal = pattern!(
        r"^(?:\w+,? )?(?:(?:i(?:'ve| have)? )?changed my mind\b|never ?mind(?:$|[.,;:!])",
        r"|(?:never ?mind|forget|scrap|ignore|drop)(?: about)? (?:the|that|my) (?:list|plan)\b",
        r"|(?:never ?mind|forget|scrap)(?: about)? (?:all (?:of )?)?(?:that|those|them|it)(?:$|[.,;:!]| (?:for now|and|now)\b))",
    );
    dismissal.is_match(&prompt.trim_start().to_ascii_lowercase())
}

fn is_go_ahead(prompt: &str) -> bool {
    let assent = pattern!(
        r"^(?:(?:yes|yep|yeah|ok|okay|sure|right|fine|good|great|thanks|please|now|and|then|so|that|that's|sounds|looks|lgtm",
        r"|go|ahead|on|do|it|them|those|these|all|of|the|plan|list|steps|proceed|continue|start|implement|let's|with|to|me)\b\W*)+$",
    );
    assent.is_match(prompt.trim().to_ascii_lowercase().as_str())
}

fn in_named_files(prompt: &str, read_file: ReadFile) -> Option<Listed> {
    named::mentions(prompt).find_map(|mention| {
        let (path, text) = read_file(mention.name)?;
        // The two differ for a link, and for a name that is run together with other words.
        let may_hold_tasks =
            [mention.name, &path].iter().all(|name| named::may_hold_tasks(name, prompt));
        if may_hold_tasks { in_named_file(path, &text, mention.is_order) } else { None }
    })
}

fn in_named_file(path: String, text: &str, is_order: bool) -> Option<Listed> {
    let file = Part::new(PartKind::NamedFile(path.clone()), text);
    Some(Listed {
        source: StepSource::NamedFile,
        list: named::steps(&path, &file.text, is_order)?,
        file: Some(file),
    })
}
