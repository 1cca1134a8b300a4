//! Why a group has no objects.

use crate::load::field_error::FieldError;

#[derive(Clone)]
pub(super) enum Failure {
    InCluster(Box<FieldError>),
    /// With the variables that the failing part of the class read.
    InClass(Box<FieldError>, Vec<String>),
    /// As `InClass`, at a limit of ours that the controller does not have.
    Limit(Box<FieldError>, Vec<String>),
    /// The input lacks a template, which the cluster may have.
    NoTemplate(Box<FieldError>),
}

impl Failure {
    pub fn in_class(issue: FieldError, variables: Vec<String>) -> Self {
        Self::InClass(issue.into(), variables)
    }
}
