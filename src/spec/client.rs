//! The clients, and the model APIs behind them, whose limits are known.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Client {
    ClaudeApi,
    ClaudeCode,
    ClaudeDesktop,
    ClaudeWeb,
    ClaudeAgentSdk,
    OpenAi,
    Gemini,
    Bedrock,
    VsCode,
    CopilotCli,
    Cursor,
    Windsurf,
    OpenCode,
    VercelAiSdk,
}

impl Client {
    pub const ALL: [Self; 14] = [
        Self::ClaudeApi,
        Self::ClaudeCode,
        Self::ClaudeDesktop,
        Self::ClaudeWeb,
        Self::ClaudeAgentSdk,
        Self::OpenAi,
        Self::Gemini,
        Self::Bedrock,
        Self::VsCode,
        Self::CopilotCli,
        Self::Cursor,
        Self::Windsurf,
        Self::OpenCode,
        Self::VercelAiSdk,
    ];

    /// What the config and the report call it.
    pub fn id(self) -> &'static str {
        self.names().0
    }

    pub fn title(self) -> &'static str {
        self.names().1
    }

    /// By id or title, in any case and with any separators.
    pub fn named(name: &str) -> Option<Self> {
        let letters = |text: &str| text.replace([' ', '-', '_', '.'], "").to_ascii_lowercase();
        let is_named =
            |client: &Self| [client.id(), client.title()].map(letters).contains(&letters(name));
        Self::ALL.into_iter().find(is_named)
    }

    /// Those of `chosen` in the usual order, or all if none is chosen.
    pub fn among(chosen: &[Self]) -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(move |client| chosen.is_empty() || chosen.contains(client))
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::ClaudeApi => ("claude-api", "Claude API"),
            Self::ClaudeCode => ("claude-code", "Claude Code"),
            Self::ClaudeDesktop => ("claude-desktop", "Claude Desktop"),
            Self::ClaudeWeb => ("claude-web", "Claude on the web"),
            Self::ClaudeAgentSdk => ("claude-agent-sdk", "Claude Agent SDK"),
            Self::OpenAi => ("openai", "OpenAI API"),
            Self::Gemini => ("gemini", "Gemini API"),
            Self::Bedrock => ("bedrock", "Amazon Bedrock"),
            Self::VsCode => ("vscode", "VS Code"),
            Self::CopilotCli => ("copilot-cli", "Copilot CLI"),
            Self::Cursor => ("cursor", "Cursor"),
            Self::Windsurf => ("windsurf", "Windsurf"),
            Self::OpenCode => ("opencode", "OpenCode"),
            Self::VercelAiSdk => ("vercel-ai-sdk", "Vercel AI SDK"),
        }
    }
}
