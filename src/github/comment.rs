//! The one comment that a server has on a pull request.

use reqwest::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::{Api, PAUSE, TRIES};
use super::refusal::ApiError;
use crate::text::Untrusted;

const BUILT_IN_AUTHOR: &str = "github-actions[bot]";

#[derive(Deserialize)]
struct Comment {
    id: u64,
    body: Option<String>,
    /// None once the account is deleted.
    user: Option<User>,
}

#[derive(Deserialize)]
struct User {
    login: String,
}

/// The comments about one server on one pull request.
pub struct Thread<'a> {
    api: &'a Api,
    route: String,
    marker: String,
}

impl<'a> Thread<'a> {
    pub fn new(api: &'a Api, number: u64, server: &str) -> Self {
        let marker = format!("<!-- mcpscore:{} -->", Untrusted::digest(server).unescaped());
        Self { api, route: api.route(&format!("/issues/{number}/comments")), marker }
    }

    /// Leaves exactly one comment of ours, holding `markdown`.
    pub async fn publish(&self, markdown: &str) -> Result<(), ApiError> {
        let body = json!({"body": format!("{}\n{markdown}", self.marker)});
        let author = self.author().await?;
        let mut attempt = 1;
        // A failed post may have taken effect, so every try starts by looking.
        while !self.rewrite(&author, &body).await? {
            match self.api.create::<Comment>(&self.route, &body).await {
                Ok(Comment { user: Some(user), .. }) if attempt > 1 || user.login != author => {
                    // An earlier try can land late, and an app learns its name only by writing.
                    return self.rewrite(&user.login, &body).await.map(drop);
                }
                Err(ApiError::Unavailable(_)) if attempt < TRIES => {
                    tokio::time::sleep(PAUSE * attempt).await;
                    attempt += 1;
                }
                settled => return settled.map(drop),
            }
        }
        Ok(())
    }

    /// Only a person's token may ask whose it is.
    async fn author(&self) -> Result<String, ApiError> {
        match self.api.get::<User>("/user").await {
            Ok(user) => Ok(user.login),
            Err(ApiError::Refused { status, .. }) if status != StatusCode::UNAUTHORIZED => {
                Ok(BUILT_IN_AUTHOR.to_owned())
            }
            Err(error) => Err(error),
        }
    }

    /// Updates our oldest comment and deletes any copies. False if there is none.
    async fn rewrite(&self, author: &str, body: &Value) -> Result<bool, ApiError> {
        let comments = self.api.list::<Comment>(&self.route).await?;
        let mut is_written = false;
        for comment in comments.iter().filter(|comment| self.is_ours(comment, author)) {
            let route = self.api.route(&format!("/issues/comments/{}", comment.id));
            let outcome = if is_written {
                self.api.delete(&route).await
            } else {
                self.api.update(&route, body).await
            };
            match outcome {
                Ok(()) => is_written = true,
                // Someone deleted it after it was listed.
                Err(error) if error.has_status(StatusCode::NOT_FOUND) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(is_written)
    }

    /// Anyone can post the marker, and a server's text could quote it further down.
    fn is_ours(&self, comment: &Comment, author: &str) -> bool {
        comment.user.as_ref().is_some_and(|user| user.login == author)
            && comment.body.as_ref().is_some_and(|body| body.starts_with(&self.marker))
    }
}
