use serde_json::{Value, json};

use crate::hosts::parse;
use crate::rules::todos::Todos;

/// Each payload comes twice, as it does when the hook is registered twice.
#[track_caller]
fn check(payloads: &[Value], expected: &[&str]) {
    let mut todos = Todos::default();
    for event in payloads.iter().filter_map(|payload| parse(payload.to_string().as_bytes())) {
        event.todo_edits.iter().chain(&event.todo_edits).for_each(|edit| todos.apply(edit));
    }
    assert_eq!(todos.open_titles(), expected, "{payloads:?}");
}

fn call(tool: &str, input: Value) -> Value {
    json!({ "session_id": "s", "hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input })
}

fn with(mut payload: Value, fields: Value) -> Value {
    payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    payload
}

fn of_subagent(payload: Value) -> Value {
    with(payload, json!({ "agent_id": "a" }))
}

fn todo_write(title: &str, status: &str) -> Value {
    call("TodoWrite", json!({ "todos": [{ "content": title, "status": status }] }))
}

fn task_create(id: &str, title: &str) -> Value {
    let after =
        json!({ "hook_event_name": "PostToolUse", "tool_response": { "task": { "id": id } } });
    with(call("TaskCreate", json!({ "subject": title })), after)
}

fn task_update(id: &str, input: Value, success: bool) -> Value {
    let after = json!({ "hook_event_name": "PostToolUse", "tool_response": { "success": success, "taskId": id } });
    with(call("TaskUpdate", input), after)
}

fn sql(query: &str) -> Value {
    with(call("sql", json!({ "query": query })), json!({ "timestamp": "t" }))
}

#[test]
fn claudes_latest_list_replaces_the_one_before() {
    check(&[todo_write("Parse", "pending"), todo_write("Print", "in_progress")], &["Print"]);
    check(&[todo_write("Parse", "pending"), todo_write("Parse", "completed")], &[]);
    check(&[todo_write("Parse", "pending"), call("TodoWrite", json!({ "todos": [] }))], &[]);
}

#[test]
fn a_call_without_a_list_leaves_it_alone() {
    check(
        &[todo_write("Parse", "pending"), call("TodoWrite", json!(7)), call("Read", json!({}))],
        &["Parse"],
    );
}

#[test]
fn claudes_tasks_follow_the_updates_that_succeeded() {
    for (input, success, expected) in [
        (json!({ "status": "in_progress" }), true, &["Parse", "Print"][..]),
        (json!({ "status": "completed" }), true, &["Print"]),
        (json!({ "status": "deleted" }), true, &["Print"]),
        (json!({ "subject": "Read" }), true, &["Read", "Print"]),
        (json!({ "status": "completed" }), false, &["Parse", "Print"]),
    ] {
        check(
            &[
                task_create("1", "Parse"),
                task_create("2", "Print"),
                task_update("1", input, success),
            ],
            expected,
        );
    }
}

#[test]
fn a_subagents_items_do_not_count() {
    let others =
        [todo_write("Other", "pending"), task_create("2", "Other"), sql("DELETE FROM todos")];
    for other in others {
        check(&[task_create("1", "Parse"), of_subagent(other)], &["Parse"]);
    }
}

#[test]
fn a_subagent_can_finish_its_parents_task() {
    check(
        &[
            task_create("1", "Parse"),
            of_subagent(task_update("1", json!({ "status": "completed" }), true)),
        ],
        &[],
    );
}

#[test]
fn codexs_plan_is_a_list() {
    let plan = json!({ "plan": [{ "step": "Parse", "status": "completed" }, { "step": "Print", "status": "pending" }] });
    check(&[with(call("update_plan", plan), json!({ "turn_id": "t" }))], &["Print"]);
}

#[test]
fn geminis_cancelled_items_are_not_open() {
    let todos = json!([{ "description": "Parse", "status": "cancelled" }, { "description": "Print", "status": "pending" }]);
    let payload = with(
        call("write_todos", json!({ "todos": todos })),
        json!({ "hook_event_name": "BeforeTool" }),
    );
    check(&[payload], &["Print"]);
}

const INSERT: &str =
    "INSERT INTO todos (id, title, description) VALUES ('a','Parse','x; (y'),\n('b','Don''t','z')";

#[test]
fn copilots_table_follows_plain_statements() {
    for (query, expected) in [
        ("SELECT * FROM todos", &["Parse", "Don't"][..]),
        ("INSERT INTO todo_deps SELECT id, 'a' FROM todos", &["Parse", "Don't"]),
        ("UPDATE todos SET status='done' WHERE id='a'", &["Don't"]),
        (
            "update todos set status = \"done\", updated_at = datetime('now') where id in ('b', 'c');",
            &["Parse"],
        ),
        (
            "UPDATE todos SET title='Read' WHERE id='a'; -- why\nDELETE FROM todos WHERE id='b'",
            &["Read"],
        ),
        (
            "INSERT OR REPLACE INTO todos (status, id, title) VALUES ('done', 'a', 'Parse')",
            &["Don't"],
        ),
        (
            "INSERT OR IGNORE INTO todos (id, title) VALUES ('a', 'Again'), ('c', 'Ship')",
            &["Parse", "Don't", "Ship"],
        ),
    ] {
        check(&[sql(INSERT), sql(query)], expected);
    }
}

#[test]
fn a_change_that_is_not_understood_leaves_nothing_open() {
    for query in [
        "UPDATE todos SET status='done'",
        "UPDATE todos SET status='done' WHERE id='a' OR id='b'",
        "UPDATE todos SET status=CASE id WHEN 'a' THEN 'done' END WHERE id='a'",
        "UPDATE \"todos\" SET status='done' WHERE id LIKE '%'",
        "INSERT INTO todos (id, title) VALUES ('a', 'Parse') ON CONFLICT (id) DO UPDATE SET status=lower('DONE')",
        "WITH old AS (SELECT 1) DELETE FROM todos",
        "DROP TABLE IF EXISTS todos",
        "INSERT INTO todos (id, title) VALUES ('",
    ] {
        check(&[sql(INSERT), sql(query)], &[]);
    }
}

#[test]
fn copilots_other_spelling_is_read_too() {
    let arguments = json!({ "query": INSERT }).to_string();
    check(
        &[json!({ "sessionId": "s", "toolName": "sql", "toolArgs": arguments })],
        &["Parse", "Don't"],
    );
}
