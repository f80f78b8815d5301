//! The to-do list that an agent keeps for itself with its host's tool.

use serde::{Deserialize, Serialize};

const MOST_ITEMS: usize = 100;
const LONGEST_TEXT: usize = 200;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Todos(Vec<Item>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    /// Empty where the host sends the whole list each time.
    pub id: String,
    pub title: String,
    pub is_open: bool,
}

/// Making a call's edits twice changes nothing more, since the hook may be registered twice.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Edit {
    Clear,
    /// Does nothing if the id is taken.
    Add(Item),
    Update {
        id: String,
        title: Option<String>,
        is_open: Option<bool>,
    },
    Remove(String),
}

impl Todos {
    pub fn apply(&mut self, edit: &Edit) {
        match edit {
            Edit::Clear => self.0.clear(),
            Edit::Add(item) => {
                self.add(Item { id: bounded(&item.id), title: bounded(&item.title), ..*item })
            }
            Edit::Update { id, title, is_open } => {
                let Some(item) = self.0.iter_mut().find(|item| item.id == bounded(id)) else {
                    return;
                };
                item.title = bounded(title.as_ref().unwrap_or(&item.title));
                item.is_open = is_open.unwrap_or(item.is_open);
            }
            Edit::Remove(id) => self.0.retain(|item| item.id != bounded(id)),
        }
    }

    fn add(&mut self, item: Item) {
        if !item.id.is_empty() && self.0.iter().any(|known| known.id == item.id) {
            return;
        }
        self.0.push(item);
        if self.0.len() > MOST_ITEMS {
            let closed = self.0.iter().position(|item| !item.is_open);
            self.0.remove(closed.unwrap_or(MOST_ITEMS));
        }
    }

    /// The items stay known, so that the agent can take one up again.
    pub fn close_all(&mut self) {
        self.0.iter_mut().for_each(|item| item.is_open = false);
    }

    pub fn open_titles(&self) -> Vec<String> {
        self.0.iter().filter(|item| item.is_open).map(|item| item.title.clone()).collect()
    }
}

/// One short line.
fn bounded(text: &str) -> String {
    let letters = text.trim().chars().map(|letter| if letter.is_control() { ' ' } else { letter });
    letters.take(LONGEST_TEXT).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn add(id: &str, title: &str, is_open: bool) -> Edit {
        Edit::Add(Item { id: id.into(), title: title.into(), is_open })
    }

    fn list(edits: impl IntoIterator<Item = Edit>) -> Todos {
        let mut todos = Todos::default();
        edits.into_iter().for_each(|edit| todos.apply(&edit));
        todos
    }

    #[test]
    fn a_leftover_item_counts_again_only_once_it_is_reopened() {
        let mut todos = list([add("1", "Parse", true), add("2", "Print", true)]);
        todos.close_all();
        todos.apply(&add("3", "Ship", true));
        todos.apply(&Edit::Update { id: "2".into(), title: None, is_open: Some(true) });
        assert_eq!(todos.open_titles(), ["Print", "Ship"]);
    }

    #[test]
    fn a_full_list_drops_closed_items_first() {
        let closed = (0..MOST_ITEMS).map(|_| add("", "Done", false));
        let todos = list(
            closed.chain((0..2 * MOST_ITEMS).map(|number| add("", &number.to_string(), true))),
        );
        assert_eq!(
            todos.open_titles(),
            Vec::from_iter((0..MOST_ITEMS).map(|number| number.to_string()))
        );
        assert_eq!(todos.0.len(), MOST_ITEMS);
    }

    #[test]
    fn a_title_is_one_short_line() {
        let todos = list([add("1", &format!("a\n{}", "é".repeat(1000)), true)]);
        assert_eq!(todos.open_titles(), [format!("a {}", "é".repeat(LONGEST_TEXT - 2))]);
    }
}
