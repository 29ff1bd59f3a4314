//! Audits that read a file and reach no server.

mod catalog;
mod replay;

use crate::support::Project;

#[test]
fn a_file_stands_in_for_the_server_and_not_beside_it() {
    for (arguments, complaint) in [
        (&["--catalog", "a", "--replay", "b"][..], "--catalog and --replay do not go together"),
        (&["--catalog", "a", "server.py"], "a target and --catalog"),
        (&["--replay", "a", "--stdio", "true"], "--stdio and --replay"),
        (&["--replay", "a", "--package", "npm:weather"], "cannot be used with"),
        (&["--replay", "a", "--record", "b"], "cannot be used with"),
        (&["--catalog", "a", "--oauth"], "--oauth"),
        (&["--replay", "a", "--oauth"], "--oauth"),
        (&["--catalog", "missing.json"], "cannot read the catalog missing.json"),
    ] {
        Project::new().run(arguments).exits(1).complains(complaint);
    }
    let config = "[server]\ncommand = 'true'\ncatalog = 'a.json'";
    Project::new().with_file("mcpscore.toml", config).run(&[]).exits(1).complains("toml:3");
}

#[test]
fn no_output_replaces_a_catalog_or_a_recording() {
    let project = Project::new().with_file("in.json", "kept");
    for [input, output] in [
        ["--catalog", "--report"],
        ["--catalog", "--record"],
        ["--replay", "--write-baseline"],
        ["--replay", "--sarif"],
    ] {
        project.run(&[input, "in.json", output, "./in.json"]).exits(1).complains("would overwrite");
        assert_eq!(project.read("in.json"), "kept");
    }
}
