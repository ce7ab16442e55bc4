//! Finds Terraform in a command line.

use crate::model::Command;

#[derive(Clone)]
pub(super) struct Invocation {
    pub command: Command,
    /// From `-chdir`.
    pub folder: Option<String>,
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
        Some(invocation)
    }

    pub fn of_arguments<'a>(arguments: impl Iterator<Item = &'a str>) -> Option<Self> {
        let (mut command, mut folder) = (None, None);
        for argument in arguments {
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
        Some(Self { command: command?, folder: folder.map(str::to_owned) })
    }
}
