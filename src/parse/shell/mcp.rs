//! The groups of an MCP tool, by the verb in its name.

use super::groups::{Group, name_words};
use super::table::{lists, rows};

/// group | its verbs | its objects
const GROUPS: &str = "
@delete | delete remove destroy drop purge erase trash truncate wipe rm
@send | send post reply forward push upload notify submit tweet | comment message post reply issue pull pr
@deploy | deploy redeploy publish release promote rollback | deployment deploy release
@restart | restart reboot stop kill shutdown terminate
@database | migrate | sql migration migrations
@access | grant revoke | iam role permission permissions
@payment | pay refund charge | payment refund charge payout invoice subscription
";
/// Verbs of no group, after which a noun such as `post` or `deploy` is only the object.
const OTHER_VERBS: &str = "get list read search find fetch query describe view show check count \
    lookup preview validate download watch create add update edit set write cancel apply run \
    execute attach";

impl Group {
    pub fn of_tool(mcp_tool_name: &str) -> Vec<Self> {
        let words = name_words(mcp_tool_name.rsplit("__").next().unwrap_or(""));
        let is_verb = |word: &String| {
            lists(OTHER_VERBS, word) || Self::ALL.iter().any(|group| group.is_meant(word, &[]))
        };
        let mut groups = Vec::new();
        for clause in words.split(|word| lists("and or", word)) {
            let Some(at) = clause.iter().position(is_verb) else {
                continue;
            };
            let verb = &clause[at];
            let objects = &clause[at + 1..];
            // In `deploy_status` and `post_list` the first word is a noun.
            let is_noun = lists("deploy post release", verb)
                && matches!(objects, [only] if lists("status logs list get", only));
            groups.extend(
                Self::ALL.into_iter().filter(|group| !is_noun && group.is_meant(verb, objects)),
            );
        }
        Self::ALL.into_iter().filter(|group| groups.contains(group)).collect()
    }

    fn is_meant(self, verb: &str, objects: &[String]) -> bool {
        let acts = match self {
            Self::Send | Self::Deploy => "create add",
            _ => "create add update set write cancel apply run execute attach delete",
        };
        rows(GROUPS, self.name()).any(|[verbs, own]| {
            lists(verbs, verb)
                || lists(acts, verb) && objects.iter().any(|object| lists(own, object))
        })
    }
}
