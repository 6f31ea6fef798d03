//! Short ways to write seccomp rules about a call's [`Argument`], and to [`compile`] them.
//!
//! Every rule is fixed in dtrun's source, so one that seccompiler refuses is a bug, and panics.

use std::{
    collections::BTreeMap,
    ffi::{c_int, c_long},
};

use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

/// Rules by the number of their call. A call matches if any one of its rules does.
pub(super) type Rules = BTreeMap<c_long, Vec<SeccompRule>>;

/// A call with no rules matches whatever its arguments are.
pub(super) const ALWAYS: Vec<SeccompRule> = Vec::new();

/// An argument of a call, counted from 0. Only its low 32 bits are compared.
#[derive(Debug, Clone, Copy)]
pub(super) struct Argument(pub(super) u8);

impl Argument {
    /// Matches if the argument's bits in `mask` equal `value`.
    pub(super) fn masked_is(self, mask: c_int, value: c_int) -> SeccompRule {
        let operator = SeccompCmpOp::MaskedEq(mask.cast_unsigned().into());
        all_of(vec![self.compare(operator, value)])
    }

    pub(super) fn is_one_of(
        self,
        values: impl IntoIterator<Item = impl TryInto<u32>>,
    ) -> Vec<SeccompRule> {
        let mut rules = Vec::new();
        for value in values {
            rules.push(all_of(vec![self.compare(SeccompCmpOp::Eq, value)]));
        }
        rules
    }

    pub(super) fn is_none_of(self, values: impl IntoIterator<Item = c_int>) -> Vec<SeccompRule> {
        let mut conditions = Vec::new();
        for value in values {
            conditions.push(self.compare(SeccompCmpOp::Ne, value));
        }
        vec![all_of(conditions)]
    }

    /// `value` is generic because the C libraries give some constants different types.
    fn compare(self, operator: SeccompCmpOp, value: impl TryInto<u32>) -> SeccompCondition {
        let Ok(value) = value.try_into() else {
            panic!("a flag or number of the kernel's has 32 bits");
        };
        SeccompCondition::new(self.0, SeccompCmpArgLen::Dword, operator, value.into())
            .expect("a valid argument")
    }
}

fn all_of(conditions: Vec<SeccompCondition>) -> SeccompRule {
    SeccompRule::new(conditions).expect("at least one condition")
}

/// A filter for this architecture. A call of another architecture kills the process.
pub(super) fn compile(
    rules: Rules,
    matched: SeccompAction,
    otherwise: SeccompAction,
) -> BpfProgram {
    let architecture = std::env::consts::ARCH
        .try_into()
        .expect("the jail is built for these architectures only");
    SeccompFilter::new(rules, otherwise, matched, architecture)
        .and_then(BpfProgram::try_from)
        .expect("a valid filter")
}

/// Skips the call and returns this error. With 0, the call seems to succeed.
pub(super) fn errno(code: c_int) -> SeccompAction {
    SeccompAction::Errno(code.cast_unsigned())
}
