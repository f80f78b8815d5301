//! `sqlite3` with its queries on the line.

use super::{Call, reads_if};
use crate::parse::shell::command::Effect;
use crate::parse::shell::table::{covers, lists};
use crate::parse::shell::value::Kind;

const DISPLAY: &str = "-readonly -header -headers -noheader -column -csv -json -line -list -box \
    -table -markdown -batch";
const QUERIES: &str = "select .tables .schema .indexes .indices .databases .dump .headers .mode";
/// Functions of the command-line shell that reach outside the database.
const ESCAPES: &str = "writefile edit load_extension fts3_tokenizer";

pub fn effect(call: &mut Call) -> Effect {
    let mut operands = call.arguments.iter().filter(|word| !lists(DISPLAY, &word.text));
    let has_database = operands.next().is_some_and(|database| !database.text.starts_with('-'));
    let queries: Vec<_> = operands.collect();
    reads_if(
        has_database
            && !queries.is_empty()
            && queries.iter().all(|query| query.kind == Kind::Literal && only_asks(&query.text)),
    )
}

fn only_asks(query: &str) -> bool {
    let query = query.to_ascii_lowercase();
    let mut statements = query.split(';').map(str::trim).filter(|statement| !statement.is_empty());
    let mut words = query.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let has_later_command = query.lines().skip(1).any(|line| line.trim_start().starts_with('.'));
    !has_later_command
        && !words.any(|word| lists(ESCAPES, word))
        && statements.all(|statement| {
            lists(QUERIES, statement.split_whitespace().next().unwrap_or(""))
                || covers(
                    "table_info(* index_list(* foreign_key_list(*",
                    statement.strip_prefix("pragma ").unwrap_or(""),
                )
        })
}
