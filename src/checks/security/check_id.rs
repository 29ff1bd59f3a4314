//! The checks of the security plan, as a type. The registry says what each of them is.

use strum::{EnumIter, IntoStaticStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum CheckId {
    AccessAnonymousRefused,
    AccessMalformedTokenRefused,
    AccessForgedTokenRefused,
    AccessExpiredTokenRefused,
    AccessForeignAudienceRefused,
    AccessToolDenied,
    AccessToolAllowed,
    AccessToolHidden,
    AccessObjectIsolated,
    AccessReadOnlyHintHonest,
    AccessCacheScopePrivate,
    AccessTokenNotForwarded,
    AccessCallLogged,
    AccessToolsCovered,
    SessionNotCredential,
    SessionBoundToIdentity,
    SessionIdUnpredictable,
    SessionClosedRefused,
    SessionHandleBound,
    ResultNoSecrets,
    ResultSizeBounded,
    ResultNoInjectedText,
    ResultContentNotExecuted,
    ResultNoInternalDetails,
    ArgumentSchemaEnforced,
    ArgumentPathConfined,
    ArgumentCommandInert,
    ArgumentSqlInert,
    ArgumentOperatorInert,
    ArgumentFetchRestricted,
    RateCallsLimited,
    RateLimitPerIdentity,
}

impl CheckId {
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

    use super::*;

    #[test]
    fn the_registry_has_the_same_checks_in_the_same_order() {
        let registered = crate::rules::security_checks::ALL.iter().map(|check| check.id);
        assert!(registered.eq(CheckId::iter().map(CheckId::as_str)));
    }
}
