//! Whether a tool call may run.

use patchbay_config::policy::{Policy, Rule};
use patchbay_protocol::{
    control,
    wire::{Notification, Object},
};
use patchbay_tool::{ErrorCode, Failure};
use patchbay_upstream::backchannel::Backchannel;
use serde_json::Value;

use super::Call;
use crate::{
    audit::Audited,
    registry::{RegisteredTool, Registry},
};

impl Call {
    /// Everything that must hold before a call runs. Returns its arguments.
    pub(super) async fn admit(
        &self,
        registry: &Registry,
        registered: &RegisteredTool,
        checked: Result<Value, Failure>,
        audited: &Audited<'_>,
    ) -> Result<Value, Failure> {
        let policy = &registry.config.policy;
        if registered.rule == Rule::Deny {
            return Err(denial(policy, registered));
        }
        // Tests run outside the sandbox, so `"host": "deny"` forbids them. Asking about them is left to the agent.
        if registered.runs_workspace_code() {
            self.permission_for_host(policy)?;
        }
        let arguments = checked?;
        // These arguments can run code that is in no file. If a script makes the call, it is asked about below.
        if self.made_by.is_none()
            && registered.runs_workspace_code()
            && patchbay_config::test_arguments::may_run_other_code(
                &arguments,
                !registry.config.test_commands.is_empty(),
            )
        {
            self.obtain_for_call(self.permission_for_host(policy)?.as_slice(), &arguments).await?;
        }
        if let Some(other) = registered.acts_as(&arguments).and_then(|name| registry.find(&name)) {
            Box::pin(self.admit(registry, other, Ok(arguments.clone()), audited)).await?;
            // The agent believes that this tool only reads, so it has not asked the user.
            if self.made_by.is_none() && other.runs_workspace_code() {
                self.obtain_for_call(self.permission_for_host(policy)?.as_slice(), &arguments).await?;
            }
        }
        if self.in_doubt && !registered.tool.read_only {
            return Err(self.unknown_outcome(registered));
        }
        let is_dry_run = arguments["dryRun"] == true;
        self.admit_after_move(registered, is_dry_run)?;
        if let Some(code) = &self.made_by {
            if let Some(refuse) = code.refuse_write
                && registered.may_write(is_dry_run)
            {
                return Err(refuse(&registered.name));
            }
            let needed = self.permission_for_code(policy, code, registered, is_dry_run);
            self.obtain_for_code(Vec::from_iter(needed), code).await?;
        }
        self.obtain_for_call(self.permission_for_tool(policy, registered).as_slice(), &arguments).await?;
        if !registered.tool.read_only {
            audited.announce().map_err(|error| {
                let message =
                    format!("`{}` was not run, because it could not be audited: {error}", registered.name);
                Failure::new(ErrorCode::Internal, message)
                    .fix("Free some disk space, or make that file writable.")
            })?;
        }
        Ok(arguments)
    }

    fn unknown_outcome(&self, registered: &RegisteredTool) -> Failure {
        let mut message =
            format!("the hub ended while it ran `{}`, so the outcome is unknown", registered.name);
        if registered.mount().is_some_and(|mount| !mount.is_own()) {
            message += "; any state in its server is lost";
            self.context().uses.saw_end(registered.server());
        }
        Failure::new(ErrorCode::ServerUnavailable, message)
            .fix("Check whether the call took effect before you repeat it.")
    }

    /// A script counts as a write, since it was written for the workspace that the client knew.
    fn admit_after_move(&self, registered: &RegisteredTool, is_dry_run: bool) -> Result<(), Failure> {
        let here = self.hub.workspace.root();
        match self.client().last_move.admit(here, registered.may_write(is_dry_run), self.arrived) {
            Ok(notice) => {
                if let Some(notice) = notice {
                    self.add_notice(notice);
                }
                Ok(())
            }
            Err(refusal) => {
                self.channel.notify(&Notification::new(control::MOVE_TOLD, &Object::default()));
                self.notify_outer_call(&refusal.message);
                Err(refusal)
            }
        }
    }
}

fn denial(policy: &Policy, registered: &RegisteredTool) -> Failure {
    let name = &registered.name;
    if policy.is_restricted && !registered.tool.read_only {
        return Failure::new(
            ErrorCode::Denied,
            "this workspace is read-only while the editor is in Restricted Mode",
        )
        .fix("The user can trust it with \"Workspaces: Manage Workspace Trust\".");
    }
    let entry = registered.mount().and_then(|mount| mount.entry());
    let message = if entry.is_some_and(|entry| entry.excludes(&registered.tool.name)) {
        format!("`{name}` is switched off by `disabledTools` or `enabledTools` in its server's entry")
    } else if policy.read_only && !registered.tool.read_only {
        format!("this workspace is read-only, and `{name}` does not say that it only reads")
    } else {
        format!("policy denies `{name}`")
    };
    Failure::new(ErrorCode::Denied, message)
        .fix("Only the user can change that, in their config.json or the workspace's .patchbay.json.")
}
