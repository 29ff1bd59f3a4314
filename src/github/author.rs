//! Whose comments the token writes. Anyone can post a marker, so the author decides what is ours.

use reqwest::StatusCode;
use serde::Deserialize;

use super::api::Api;
use super::refusal::ApiError;
use super::stamp::Stamp;

const BUILT_IN: &str = "github-actions[bot]";

#[derive(Deserialize)]
pub struct User {
    pub login: String,
}

pub enum Author {
    Known(String),
    /// The workflow's own token or an app's. REST does not say which.
    Bot,
}

impl Author {
    pub async fn of_token(api: &Api) -> Result<Self, ApiError> {
        match api.get::<User>("/user").await {
            Ok(user) => Ok(Self::Known(user.login)),
            Err(ApiError::Refused { status, .. }) if status != StatusCode::UNAUTHORIZED => {
                Ok(Self::Bot)
            }
            Err(error) => Err(error),
        }
    }

    /// Asks which bot this is, if one of `logins` makes that matter.
    pub async fn tell_from(&mut self, logins: &[&str], api: &Api) {
        if matches!(self, Self::Bot)
            && logins.iter().any(|login| is_app(login))
            && let Some(name) = api.viewer().await
        {
            *self = Self::Known(format!("{}[bot]", name.trim_end_matches("[bot]")));
        }
    }

    /// With no name to go by, an app's comment counts if it is stamped with that app's own name,
    /// which a copy of ours is not.
    pub fn wrote(&self, login: &str, stamp: Option<&Stamp>) -> bool {
        match self {
            Self::Known(ours) => login == ours,
            Self::Bot if is_app(login) => stamp.is_some_and(|s| s.app.as_deref() == Some(login)),
            Self::Bot => login == BUILT_IN,
        }
    }
}

pub fn is_app(login: &str) -> bool {
    login.ends_with("[bot]") && login != BUILT_IN
}
