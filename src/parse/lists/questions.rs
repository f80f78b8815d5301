//! The numbered questions in an agent's message, to which a numbered list is the answer.

use super::List;
use super::document::{Document, Node, outermost};
use super::line::Kind;
use crate::parse::patterns::pattern;

/// The length of its longest numbered list that is mostly questions.
pub fn count(message: &str) -> usize {
    // Short questions stand in one paragraph.
    let message =
        pattern!(r"([?？:：.]\**) *(\(?[0-9]{1,2}[.)、] ?[^0-9\s])").replace_all(message, "$1\n$2");
    let message = pattern!(r"(?m)^([#* ]*)Q([0-9])").replace_all(&message, "$1$2");
    let document = Document::new(&message);
    let numbered = outermost(
        document
            .nodes()
            .filter(|node| node.number.is_some() && (node.is_item() || node.is_heading())),
    );
    let lists = numbered.chunk_by(|_, next| next.number.is_some_and(|number| number.value > 1));
    let questions =
        lists.filter(|list| list.iter().filter(|item| asks(**item)).count() * 2 > list.len());
    questions.map(<[Node]>::len).max().unwrap_or(0)
}

/// `user?.name` and `/search?q=` ask nothing.
fn asks(item: Node) -> bool {
    [item].into_iter().chain(item.descendants()).any(|line| {
        !matches!(line.kind, Kind::Hidden(_))
            && pattern!(r"[?؟](?:$|[ *_)])|？").is_match(&line.raw)
    })
}

/// People skip a question, or add a remark under the next number.
pub fn are_answered_by(questions: usize, list: &List) -> bool {
    questions > 1 && !list.has_boxes && list.items.len() <= questions + 1
}
