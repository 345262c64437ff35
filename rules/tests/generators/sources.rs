//! The values that `sequencer.node_id` accepts, and the node IDs that they give.

use sequencer_core::node::settings::{NodeIdError, NodeIdSetting, ServerEnvironment};

/// A server whose host name, variable `NAME` and Citus group are all this text.
struct Named(&'static str);

impl ServerEnvironment for Named {
    fn host_name(&self) -> String {
        self.0.to_owned()
    }

    fn variable(&self, name: &str) -> Option<String> {
        (name == "NAME").then(|| self.0.to_owned())
    }

    fn citus_group(&self) -> Option<u32> {
        self.0.parse().ok()
    }
}

fn node_id(setting: &str, name: &'static str) -> Result<u32, NodeIdError> {
    setting.parse::<NodeIdSetting>()?.node_id(&Named(name))
}

#[test]
fn a_source_gives_the_digits_that_end_it_plus_the_offset() {
    for (case, setting, name, want) in [
        ("a number", " 31 ", "db-2", 31),
        ("a number as 0.1.0 read it", "+7", "db-2", 7),
        ("only the first label", "hostname", "db-2.rack9", 2),
        ("only the last digits", "hostname", "pg18-zone3-007", 7),
        ("a StatefulSet's first pod", "hostname", "db-0", 0),
        ("case and spaces", " HostName+ 8 ", "db-2", 10),
        ("case and spaces in env", "ENV : NAME\t+\t1", "member12", 13),
        ("the whole of a variable", "env:NAME", "db-2.rack9", 9),
        ("a value from a file", "env:NAME", "4\r\n", 4),
        ("after other scripts", "env:NAME", "节点5", 5),
        ("Citus's coordinator", "citus", "0", 0),
        ("a second cluster", "Citus + 16", "3", 19),
        ("the highest", "env:NAME + 2147483646", "1", 2_147_483_647),
    ] {
        assert_eq!(node_id(setting, name), Ok(want), "{case}");
    }
}

#[test]
fn a_source_without_a_number_that_fits_is_an_error() {
    use NodeIdError::*;
    for (case, setting, name, want) in [
        ("digits elsewhere", "hostname", "db2a.rack9", HostWithoutDigits("db2a.rack9".into())),
        ("no name", "hostname + 3", "", HostWithoutDigits(String::new())),
        ("a name's case matters", "env:name", "1", NoVariable("name".into())),
        ("an empty variable", "env:NAME + 1", "", VariableWithoutDigits("NAME".into())),
        ("a digit of another script", "env:NAME", "db-٣", VariableWithoutDigits("NAME".into())),
        ("no Citus", "citus + 1", "", NoCitusGroup),
        ("2^31", "hostname", "db-2147483648", TooLarge),
        ("2^32 + 1", "env:NAME", "4294967297", TooLarge),
        ("a sum of 2^31", "citus + 2147483647", "1", TooLarge),
        ("a sum of 2^32", "env:NAME + 1", "4294967295", TooLarge),
    ] {
        assert_eq!(node_id(setting, name), Err(want), "{case}");
    }
}

#[test]
fn nothing_else_is_a_node_id() {
    let numbers = ["", "-1", "1.5", "1 2", "1 + 2", "2147483648", "number"];
    let sources = ["host", "hostname 3", "citus:1", "env", "env:", "env:A B", "env:$NAME", "NAME"];
    let offsets = ["hostname +", "hostname - 1", "citus + -1", "citus + 1 + 1", "1 + citus"];
    for setting in [&numbers[..], &sources, &offsets].concat() {
        assert_eq!(setting.parse::<NodeIdSetting>(), Err(NodeIdError::Syntax), "{setting}");
    }
}
