use crate::parse::lists::questions::count;

#[test]
fn numbered_questions_are_counted_in_any_layout() {
    for message in [
        "Two things:\n\n1. Which database?\n2. How long do we keep them?",
        "Before I start: 1. Which database? 2. How long?",
        "1. **Database**: which one? I would take Postgres.\n   - a\n   - b\n2. **Retention**\n   How long?",
        "### 1. Database\nWhich one?\n1. Postgres\n2. SQLite\n3. MySQL\n### 2. Retention\nHow long?",
        "**Q1: Which database?**\n\n**Q2: How long?**",
        "I did this:\n1. a\n2. b\n3. c\n\nOpen:\n1. Which database?\n2. How long?",
        "1、用哪个数据库？2、保留多久？",
    ] {
        assert_eq!(count(message), 2, "{message}");
    }
}

#[test]
fn other_lists_ask_nothing() {
    for message in [
        "I would do this:\n1. Add x\n2. Add y\n\nShall I?",
        "1. Use `user?.name`\n2. Load /search?q=a",
        "1. Add x\n2. Add y. Shall I?",
        "```\n1. Which?\n2. Why?\n```",
    ] {
        assert_eq!(count(message), 0, "{message}");
    }
}
