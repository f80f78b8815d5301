//! The HTML report's header.

use crate::handing_off::parts;
use crate::templates::from_template;

#[test]
fn an_unfinished_run_gives_its_step_count_once() {
    let sandbox = from_template("default");
    let agent = sandbox.session("owner");
    agent.prompt(&parts(2));
    agent.write("src/value", "right\n");
    agent.write("src/part1.txt", "one\n");
    agent.stop();
    let page = sandbox.sh("agnt report --format html");
    let header = &page[..page.find("</header>").unwrap()];
    assert_eq!(header.matches(" of 2 steps").count(), 1, "{header}");
}
