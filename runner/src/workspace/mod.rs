//! The first stage: from a [`Config`](crate::Config) to the documents that are to be checked.
//!
//! [`project`] opens the project and builds its libraries, and [`collect`] finds its documents.

pub(crate) mod book;
pub(crate) mod collect;
pub(crate) mod links;
pub(crate) mod project;
pub(crate) mod settings;
