//! Finds Terraform in a command line.

use crate::model::{Arguments, Command};

/// Options that a retry may add or drop, since they say how to work and not on what.
const MANNERS: &[&str] = &[
    "auto-approve",
    "chdir",
    "compact-warnings",
    "detailed-exitcode",
    "input",
    "json",
    "lock",
    "lock-timeout",
    "migrate-state",
    "no-color",
    "parallelism",
    "reconfigure",
    "refresh",
    "upgrade",
];
/// Options whose value may be the next word.
const TAKE_A_VALUE: &[&str] = &[
    "backend-config",
    "lock-timeout",
    "out",
    "parallelism",
    "replace",
    "state",
    "target",
    "var",
    "var-file",
    "working-dir",
    "terragrunt-working-dir",
];

#[derive(Clone)]
pub(super) struct Invocation {
    pub command: Command,
    /// From `-chdir`.
    pub folder: Option<String>,
    pub arguments: Arguments,
    /// The line may send Terraform's output elsewhere, or not run it at all.
    pub may_be_silent: bool,
}

impl Invocation {
    /// The first Terraform command of a shell's line.
    pub fn of(line: &str) -> Option<Self> {
        let mut words = line.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
        let is_terraform = |word: &str| {
            let program = word.rsplit(['/', '\\']).next().unwrap_or_default().trim_end_matches(".exe");
            matches!(
                program,
                "terraform" | "terraform-bin" | "tofu" | "terragrunt" | "gitlab-terraform" | "gitlab-tofu"
            )
        };
        words.by_ref().take_while(|word| !matches!(*word, "echo" | "#")).find(|word| is_terraform(word))?;
        let mut invocation = Self::of_arguments(words.take_while(|word| !matches!(*word, "&&" | "||" | "|")))?;
        // Of a chain or a condition, any part may print what follows.
        if line.split_whitespace().filter(|word| is_terraform(word)).count() > 1 && line.contains(['&', '|', ';']) {
            invocation.command = Command::Unknown;
        }
        let plain = line.replace("2>&1", "");
        invocation.may_be_silent = plain.contains(['>', '|', '&', ';', '(', '`']) || plain.contains(" -help");
        Some(invocation)
    }

    pub fn of_arguments<'a>(arguments: impl Iterator<Item = &'a str>) -> Option<Self> {
        let (mut command, mut folder) = (None, None);
        let arguments: Vec<_> = arguments.collect();
        for argument in &arguments {
            folder = argument.strip_prefix("-chdir=").map(|path| path.trim_matches(['"', '\''])).or(folder);
            command = match (command, argument.trim_end_matches(';').trim_end_matches("-all")) {
                (Some(Command::Apply), "-destroy") | (None, "destroy") => Some(Command::Destroy),
                (None, "init") => Some(Command::Init),
                (None, "validate") => Some(Command::Validate),
                (None, "plan") => Some(Command::Plan),
                (None, "apply") => Some(Command::Apply),
                (None, "import" | "refresh" | "show" | "output" | "state" | "workspace" | "test") => {
                    Some(Command::Other)
                }
                (None, "fmt" | "version" | "providers" | "get" | "taint" | "untaint" | "graph") => Some(Command::Other),
                _ => command,
            };
        }
        // The echo of a script's line shows its variables unexpanded.
        let folder = folder.map(|path| path.trim_start_matches("./").trim_end_matches('/'));
        let folder = folder.filter(|path| !matches!(*path, "" | ".") && !path.contains('$'));
        Some(Self {
            command: command?,
            folder: folder.map(str::to_owned),
            arguments: choices_in(&arguments),
            may_be_silent: false,
        })
    }
}

fn choices_in(words: &[&str]) -> Arguments {
    let mut arguments = Arguments::default();
    let end = words.iter().position(|word| word.ends_with(';')).map_or(words.len(), |at| at + 1);
    let words = words[..end].iter().map(|word| word.trim_end_matches([';', ')']));
    let mut words = words.take_while(|word| !word.contains('>') && *word != "#");
    let mut is_apply = false;
    while let Some(word) = words.next() {
        let Some(option) = word.strip_prefix('-').map(|option| option.trim_start_matches('-')) else {
            if is_apply {
                arguments.plan_file = Some(word.to_owned());
            }
            is_apply |= word == "apply";
            continue;
        };
        let (name, value) = option.split_once('=').unwrap_or_else(|| {
            (option, TAKE_A_VALUE.contains(&option).then(|| words.next()).flatten().unwrap_or_default())
        });
        let value = value.trim_matches(['"', '\'']);
        if name == "out" {
            arguments.plan_file = Some(value.to_owned());
        } else if !MANNERS.contains(&name) {
            arguments.choices.push(format!("{name}={value}"));
        }
    }
    arguments.choices.sort_unstable();
    arguments
}
