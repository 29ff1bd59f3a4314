//! What the server offers. Doc comments on tools and fields become their descriptions.

use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{Implementation, ServerCapabilities, ServerConfig};
use rmcp::schemars::{self, JsonSchema};
use rmcp::{ServerHandler, tool, tool_handler, tool_router};
use serde::Deserialize;

pub struct Words;

#[derive(Deserialize, JsonSchema)]
struct Passage {
    /// The text to work on.
    text: String,
}

#[derive(Deserialize, JsonSchema)]
struct Cut {
    /// The text to shorten.
    text: String,
}

#[tool_router]
impl Words {
    /// Counts the words in a text.
    #[tool(title = "Count words", annotations(read_only_hint = true))]
    fn count_words(&self, Parameters(Passage { text }): Parameters<Passage>) -> String {
        text.split_whitespace().count().to_string()
    }

    /// Keeps only the first words of a text.
    #[tool(title = "Shorten", annotations(read_only_hint = true))]
    fn shorten(&self, Parameters(cut): Parameters<Cut>) -> String {
        cut.text.split_whitespace().take(20).collect::<Vec<_>>().join(" ")
    }

    /// Puts the lines of a list in alphabetical order.
    #[tool(title = "Sort lines", annotations(read_only_hint = true))]
    fn sort_lines(&self, Parameters(Passage { text }): Parameters<Passage>) -> String {
        let mut lines: Vec<&str> = text.lines().collect();
        lines.sort_unstable();
        lines.join("\n")
    }

    #[tool(title = "Upper case", annotations(read_only_hint = true))]
    fn upper_case(&self, Parameters(Passage { text }): Parameters<Passage>) -> String {
        text.to_uppercase()
    }
}

#[tool_handler]
impl ServerHandler for Words {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("words", "1.0.0").with_title("Words"))
            .with_instructions("Counts, shortens and tidies plain text.")
    }
}
