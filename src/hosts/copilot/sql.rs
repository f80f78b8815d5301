//! The plain statements with which an agent keeps a table named `todos`.

use crate::hosts::todos::is_open;
use crate::parse::patterns::pattern;
use crate::rules::todos::{Edit, Item};

enum Token {
    /// A keyword, a name, a number or a sign, in lower case.
    Word(String),
    Text(String),
}

/// A change that is not understood clears the list, since it may have closed any item.
pub fn edits(query: &str) -> Vec<Edit> {
    let tokens = tokens(query);
    let statements =
        tokens.split(|token| token.is(";")).filter(|statement| changes_todos(statement));
    statements
        .flat_map(|statement| understood(statement).unwrap_or_else(|| vec![Edit::Clear]))
        .collect()
}

fn tokens(query: &str) -> Vec<Token> {
    let pieces = pattern!(r#"--.*|'(?:[^']|'')*'|"[^"]*"|\w+|\S"#)
        .find_iter(query)
        .map(|piece| piece.as_str());
    pieces.filter(|piece| !piece.starts_with("--")).map(Token::new).collect()
}

fn changes_todos(statement: &[Token]) -> bool {
    let is_change = |token: &Token| {
        ["insert", "replace", "update", "delete", "drop"].iter().any(|verb| token.is(verb))
    };
    let Some(verb) = statement.iter().position(is_change) else {
        return false;
    };
    let fillers = ["or", "replace", "ignore", "into", "from", "table", "if", "exists", "main", "."];
    let table =
        statement[verb + 1..].iter().find(|token| !fillers.iter().any(|filler| token.is(filler)));
    table.is_some_and(|table| table.value() == "todos")
}

fn understood(statement: &[Token]) -> Option<Vec<Edit>> {
    let (opening, rest) = split_at_word(statement, "todos")?;
    match opening.first()?.value() {
        "insert" | "replace" => insert(rest, opening.iter().any(|token| token.is("replace"))),
        "update" => update(rest),
        "delete" => {
            Some(ids(split_at_word(rest, "where")?.1)?.into_iter().map(Edit::Remove).collect())
        }
        _ => None,
    }
}

/// `(COLUMNS) VALUES (ROW), …`
fn insert(tokens: &[Token], replaces: bool) -> Option<Vec<Edit>> {
    let (columns, rows) = split_at_word(tokens, "values")?;
    if rows.iter().any(|token| token.is("conflict")) {
        return None;
    }
    let columns = list(columns)?;
    let mut edits = Vec::new();
    for row in split_at_commas(rows) {
        let row = list(row).filter(|cells| cells.len() == columns.len())?;
        let cell = |name: &str| {
            literal(row.get(columns.iter().position(|column| literal(column) == Some(name))?)?)
        };
        let item = Item {
            id: cell("id")?.into(),
            title: cell("title")?.into(),
            is_open: cell("status").is_none_or(is_open),
        };
        if replaces {
            edits.push(Edit::Remove(item.id.clone()));
        }
        edits.push(Edit::Add(item));
    }
    Some(edits)
}

/// `SET COLUMN = VALUE, … WHERE …`
fn update(tokens: &[Token]) -> Option<Vec<Edit>> {
    let (assignments, condition) = split_at_word(split_at_word(tokens, "set")?.1, "where")?;
    let mut title = None;
    let mut status = None;
    for assignment in split_at_commas(assignments) {
        let (column, value) = split_at_word(assignment, "=")?;
        match literal(column)? {
            "title" => title = Some(literal(value)?.to_owned()),
            "status" => status = Some(literal(value)?),
            "id" => return None,
            _ => {}
        }
    }
    let updates = ids(condition)?.into_iter();
    Some(
        updates
            .map(|id| Edit::Update { id, title: title.clone(), is_open: status.map(is_open) })
            .collect(),
    )
}

/// `id = ID` or `id IN (ID, …)`
fn ids(condition: &[Token]) -> Option<Vec<String>> {
    let values = match condition {
        [id, sign, value @ ..] if id.is("id") && sign.is("=") => vec![value],
        [id, sign, values @ ..] if id.is("id") && sign.is("in") => list(values)?,
        _ => return None,
    };
    values.into_iter().map(|value| literal(value).map(str::to_owned)).collect()
}

fn literal(tokens: &[Token]) -> Option<&str> {
    match tokens {
        [token] => Some(token.value()),
        _ => None,
    }
}

/// The items of `(A, B, …)`.
fn list(tokens: &[Token]) -> Option<Vec<&[Token]>> {
    match tokens {
        [open, items @ .., close] if open.is("(") && close.is(")") => Some(split_at_commas(items)),
        _ => None,
    }
}

fn split_at_word<'a>(tokens: &'a [Token], word: &str) -> Option<(&'a [Token], &'a [Token])> {
    let at = tokens.iter().position(|token| token.is(word))?;
    Some((&tokens[..at], &tokens[at + 1..]))
}

/// Only at those outside brackets.
fn split_at_commas(tokens: &[Token]) -> Vec<&[Token]> {
    let mut depth = 0;
    let pieces = tokens.split(|token| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        depth == 0 && token.is(",")
    });
    pieces.collect()
}

impl Token {
    fn new(piece: &str) -> Self {
        match piece.as_bytes() {
            [b'\'' | b'"', _, ..] => Self::Text(piece[1..piece.len() - 1].replace("''", "'")),
            _ => Self::Word(piece.to_ascii_lowercase()),
        }
    }

    fn is(&self, word: &str) -> bool {
        matches!(self, Self::Word(own) if own == word)
    }

    fn value(&self) -> &str {
        let (Self::Word(value) | Self::Text(value)) = self;
        value
    }
}
