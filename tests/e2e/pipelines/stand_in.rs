//! Serves the tests' GitLab stand-in for `pipelines.sh`: prints its address, and runs until it is killed.

#[expect(dead_code, reason = "only the tests inject faults")]
#[path = "../../cli/gitlab/stand_in/mod.rs"]
mod stand_in;

fn main() {
    println!("{}", stand_in::StandIn::start(None).url);
    loop {
        std::thread::park();
    }
}
