//! The rules' ids and default levels.

/// What a finding costs. Ordered from harmless to blocking.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Level {
    Note,
    Warn,
    Block,
}

/// What a rule judges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Topic {
    /// What a whole plan would do. A person can decide that it is intended.
    Plan,
    /// A command that failed or did not finish. No one can approve that.
    Run,
}

macro_rules! rules {
    ($($variant:ident $id:literal $level:ident $topic:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) enum Rule {
            $($variant),*
        }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn id(self) -> &'static str {
                match self { $(Self::$variant => $id),* }
            }

            pub fn default_level(self) -> Level {
                match self { $(Self::$variant => Level::$level),* }
            }

            pub fn topic(self) -> Topic {
                match self { $(Self::$variant => Topic::$topic),* }
            }
        }
    };
}

rules! {
    MassReplacement "mass-replacement" Block Plan;
    MassDestruction "mass-destruction" Block Plan;
    StatefulDestroy "stateful-destroy" Block Plan;
    ProtectedResource "protected-resource" Block Plan;
    Drift "drift" Block Plan;
    MassVanished "mass-vanished" Block Plan;
    NeedlessReplacement "needless-replacement" Block Plan;
    PartialPlan "partial-plan" Warn Plan;
    EmptyState "empty-state" Warn Plan;
    IncompletePlan "incomplete-plan" Block Run;
    StuckResource "stuck-resource" Block Run;
    FailedState "failed-state" Block Run;
    StalledCall "stalled-call" Block Run;
    Interrupted "interrupted" Block Run;
    InputPrompt "input-prompt" Block Run;
    StateLock "state-lock" Block Run;
    StateNotSaved "state-not-saved" Block Run;
    StalePlan "stale-plan" Block Run;
    Credentials "credentials" Block Run;
    AccessDenied "access-denied" Block Run;
    Throttled "throttled" Block Run;
    Quota "quota" Block Run;
    AlreadyExists "already-exists" Block Run;
    DependencyViolation "dependency-violation" Block Run;
    Network "network" Block Run;
    ClusterUnreachable "cluster-unreachable" Block Run;
    Cycle "cycle" Block Run;
    PreventDestroy "prevent-destroy" Block Run;
    ProviderCrash "provider-crash" Block Run;
    InconsistentResult "inconsistent-result" Block Run;
    ProviderInstall "provider-install" Block Run;
    LockFile "lock-file" Block Run;
    Backend "backend" Block Run;
    VersionMismatch "version-mismatch" Block Run;
    ConfigError "config-error" Block Run;
    Provisioner "provisioner" Block Run;
    ModuleInstall "module-install" Block Run;
    ApiDisabled "api-disabled" Block Run;
    Capacity "capacity" Block Run;
    Busy "busy" Block Run;
    NotYetVisible "not-yet-visible" Block Run;
    CheckFailed "check-failed" Block Run;
    ImportFailed "import-failed" Block Run;
    DeletionProtected "deletion-protected" Block Run;
    TerraformError "terraform-error" Block Run;
}

impl Rule {
    pub fn from_id(id: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|rule| rule.id() == id)
    }

    /// A few words for a heading.
    pub fn title(self) -> &'static str {
        self.id()
    }

    /// The error for an id that names no rule, with the nearest one that does.
    pub fn parse(id: &str) -> Result<Self, String> {
        Self::from_id(id).ok_or_else(|| format!("there is no rule `{id}`"))
    }
}

impl Level {
    pub fn id(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warn => "warn",
            Self::Block => "block",
        }
    }
}
