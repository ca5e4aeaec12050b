//! The request behind the preview.

use serde_json::json;

use crate::client::Client;
use crate::{position, speaking};

const MAIN: &str = "import \"faults.weave\"\ninput go\nmachine M \"🔥\" { initial state Früh { run: on go -> Spät } final state Spät }\n";
const FAULTS: &str = "fault stuck permanent { block M.run }\ntree T { top = e\n  event e = active(stuck) }\n";

#[test]
fn a_diagram_follows_the_cursor_and_links_into_each_file() {
    let mut client = Client::start(&[("faults.weave", FAULTS)], speaking("utf-16"));
    client.open("a.weave", MAIN);
    let uri = client.uri("a.weave");
    let before = |needle| position(&MAIN[..MAIN.find(needle).unwrap()], "utf-16");
    let mut ask = |id: Option<&str>, position| {
        client.request("faultweave/diagram", json!({ "uri": uri, "id": id, "position": position }))
    };

    let first = ask(None, None);
    assert_eq!(first["shown"], 0);
    assert_eq!(first["choices"][1], json!({ "id": "M", "title": "Machine M: 🔥" }));
    assert_eq!(ask(Some("T"), Some(before("input")))["shown"], 2);

    let machine = ask(Some("T"), Some(before("run:")));
    let link = |text: &str| {
        let row =
            machine["svg"].as_str().unwrap().lines().find(|row| row.ends_with(&format!(">{text}</text>")));
        let number = row.unwrap().split("data-link=\"").nth(1).unwrap().split('"').next().unwrap();
        &machine["links"][number.parse::<usize>().unwrap()]
    };
    assert_eq!(link("Früh")["range"]["start"], before("Früh"));
    assert_eq!(link("run blocked by stuck")["uri"], client.uri("faults.weave"));

    client.change("a.weave", 1, json!([{ "text": "machine {" }]));
    assert!(client.request("faultweave/diagram", json!({ "uri": uri })).is_null());
}
