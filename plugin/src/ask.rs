//! Asking what only a cluster knows: the flags that give consent, and the fetching of the core's questions.

use std::path::PathBuf;

use anyhow::Result;
use capi_check::Inputs;
use capi_check::ask::{Answer, Consent, Failure, Question, Request};
use capi_check_client::{ExtensionAccess, ExtensionUrl, Extensions, Progress, until_answered};
use clap::{ArgGroup, Args};
use tokio::runtime::Runtime;

use crate::connection::{ConnectionArgs, Session, with_bar};

/// Either flag that gives consent.
const CONSENT: &str = "consent";

/// No key of capi-check.yaml stands for any of these.
#[derive(Debug, Args)]
#[command(next_help_heading = "Runtime extensions", group = ArgGroup::new(CONSENT).multiple(true))]
pub(crate) struct ExtensionArgs {
    /// Ask the cluster's runtime extensions. Off by default: they get secrets, and some write Secrets while they answer
    #[arg(long, group = CONSENT)]
    call_extensions: bool,
    /// Ask the extension of this ExtensionConfig at this base URL, with the same risk. Plain HTTP on loopback only. Repeats
    #[arg(long = "extension", value_name = "NAME=URL", group = CONSENT)]
    urls: Vec<ExtensionUrl>,
    /// Trust only these PEM certificates at such a URL [default: the stored caBundle, or else the system's]
    #[arg(long, value_name = "PATH", requires = "urls")]
    extension_ca: Option<PathBuf>,
    /// A PEM client certificate for extensions at a URL
    #[arg(long, value_name = "PATH", requires_all = [CONSENT, "extension_client_key"])]
    extension_client_cert: Option<PathBuf>,
    /// Its PEM key
    #[arg(long, value_name = "PATH", requires = "extension_client_cert")]
    extension_client_key: Option<PathBuf>,
}

/// Fetches the answers that the user has agreed to.
pub(crate) struct Asker<'a> {
    pub extensions: &'a ExtensionArgs,
    pub connection: &'a ConnectionArgs,
    /// Present when the state is the cluster's.
    pub session: Option<&'a Session>,
}

impl ExtensionArgs {
    pub fn consent(&self) -> Consent {
        let extensions_at_url = self.urls.iter().map(|url| url.name.clone()).collect();
        Consent { stored_extensions: self.call_extensions, extensions_at_url, dry_runs: false }
    }

    fn access(&self) -> ExtensionAccess {
        ExtensionAccess {
            calls_stored: self.call_extensions,
            urls: self.urls.clone(),
            ca_file: self.extension_ca.clone(),
            identity: self.extension_client_cert.clone().zip(self.extension_client_key.clone()),
            reaches_services: false,
        }
    }
}

impl Asker<'_> {
    /// Runs `check` with the answers to all that `inputs.answers.consent` lets it ask. `hear` is told each of them.
    pub fn run<T>(
        &self,
        inputs: &mut Inputs,
        check: impl Fn(&Inputs) -> Result<T, capi_check::Error>,
        hear: impl Fn(&Question, &Answer),
    ) -> Result<T> {
        if inputs.answers.consent == Consent::default() {
            return Ok(check(inputs)?);
        }
        // Beside a state or a base, only the stored addresses make it read a kubeconfig.
        let needs_cluster = self.session.is_none() && self.extensions.call_extensions;
        let opened = needs_cluster.then(|| Session::open(&self.connection.access()));
        let session = match (self.session, &opened) {
            (Some(session), _) | (None, Some(Ok(session))) => Ok(session),
            (None, Some(Err(error))) => Err(error.to_string().lines().next().unwrap_or_default().to_owned()),
            (None, None) => Err("no cluster is read".to_owned()),
        };
        let access = self.extensions.access();
        let extensions = Extensions::new(&access, session.map(|session| &session.connection));
        let fetch = async |question: &Question| {
            let answer = match &question.request {
                Request::Hook(call) => extensions.call(call).await,
                Request::DryRun(run) => match self.session {
                    Some(session) => session.connection.dry_run(run).await,
                    None => Answer::Failed(Failure::NotAllowed, "the state is not the cluster's".into()),
                },
            };
            hear(question, &answer);
            answer
        };
        let (runtime, progress) = (Runtime::new()?, Progress::default());
        runtime.block_on(access.check())?;
        let answered = until_answered(inputs, &progress, check, fetch);
        Ok(runtime.block_on(with_bar(answered, &progress, "answers"))?)
    }
}
