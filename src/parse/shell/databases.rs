//! Whether a database's client is given anything but questions.

use super::options::Options;
use super::runners::tool_name;
use super::table::{lists, rows};
use super::value::{Kind, Value};

/// client | options that hold a query | other options with a value | operands before a query, if
/// one may follow
const CLIENTS: &str = "
psql pgcli | -c --command | -d -h -p -U -v -P -F --dbname --host --port --username
mysql mariadb mycli | -e --execute | -u -h -P -D -S --user --host --port --database
sqlcmd | -Q -q | -S -U -P -d
clickhouse-client | -q --query | -h --host --port -u --user
mongo mongosh | --eval | -u -p --host --port
sqlite3 duckdb | -c -cmd | -separator | 1
redis-cli valkey-cli | | -h -p -n -a -u | 0
";
const ASKING: &str = "select with show explain describe desc values table pragma db \
    get mget keys scan ttl type exists info ping hget hgetall lrange smembers dbsize";
const WRITING: &str = "insert update delete merge drop alter create truncate grant revoke into \
    copy call insertone insertmany updateone updatemany deleteone deletemany replaceone remove \
    bulkwrite dropdatabase createindex dropindex findoneandupdate findoneanddelete findandmodify \
    createuser runcommand";
/// Options with which a client runs no query from its input.
const ONLY_LISTING: &str = "-l --list -V --version --scan";

/// A query that is not on the line, as in a file or on stdin, may be anything.
pub fn may_write(command: &[Value]) -> bool {
    let Some((program, arguments)) = command.split_first() else {
        return false;
    };
    let Some([querying, valued, skipped]) = rows(CLIENTS, tool_name(&program.text)).next() else {
        return false;
    };
    let options = Options::parse(arguments, &format!("{querying} {valued}"));
    let mut queries: Vec<String> =
        options.values(querying).into_iter().map(|query| query.text).collect();
    let operands = options.operand_texts();
    match skipped.parse() {
        Ok(0) => queries.extend(operands.first().map(|verb| (*verb).to_owned())),
        Ok(skipped) => {
            queries.extend(operands.iter().skip(skipped).map(|query| (*query).to_owned()))
        }
        Err(_) => {}
    }
    if options.has("-f --file")
        || options.values(querying).iter().any(|query| query.kind != Kind::Literal)
    {
        return true;
    }
    if queries.is_empty() {
        !options.has(ONLY_LISTING)
    } else {
        !queries.iter().all(|query| only_asks(query))
    }
}

fn only_asks(query: &str) -> bool {
    let query = query.to_ascii_lowercase();
    let outside_quotes: Vec<&str> = query.split('\'').step_by(2).collect();
    outside_quotes
        .join(" ")
        .split(';')
        .map(str::trim)
        .filter(|statement| !statement.is_empty())
        .all(|statement| {
            let mut words = statement.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            let is_listing = ["\\d", "\\l", "\\x", ".tables", ".schema", "show "]
                .iter()
                .any(|start| statement.starts_with(start));
            is_listing
                || (words.next().is_some_and(|verb| lists(ASKING, verb))
                    && !words.any(|word| lists(WRITING, word)))
        })
}
