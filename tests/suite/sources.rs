//! Which files a run takes.
