//! The parts of a Messages request that the model reads.

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const PREAMBLE_END: &str = "</system>";

#[derive(Deserialize)]
pub struct Request {
    pub model: String,
    #[serde(default)]
    pub stream: bool,
    #[serde(default)]
    pub tools: Vec<Tool>,
    messages: Vec<Message>,
}

#[derive(Deserialize)]
pub struct Tool {
    pub name: String,
}

#[derive(Deserialize)]
struct Message {
    role: String,
    content: Content,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Blocks(Vec<Block>),
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block {
    Text {
        text: String,
    },
    ToolUse {
        id: String,
    },
    ToolResult {
        content: Option<Content>,
        #[serde(default)]
        is_error: bool,
    },
    #[serde(other)]
    Other,
}

#[derive(Serialize)]
pub struct ToolResult {
    text: String,
    /// The JSON value that the text starts with, or null.
    json: Value,
    is_error: bool,
}

impl Request {
    /// Engines put notes of their own before and after it, so gh-aw's preamble marks it where there is one.
    pub fn prompt(&self) -> &str {
        let opening = self.messages.iter().take_while(|message| message.role != "assistant");
        let texts: Vec<&str> =
            opening.filter(|message| message.role == "user").flat_map(|message| message.content.texts()).collect();
        texts.iter().rfind(|text| text.contains(PREAMBLE_END)).or(texts.last()).copied().unwrap_or_default()
    }

    /// How many replies the model has given.
    pub fn turn(&self) -> usize {
        self.messages.iter().filter(|message| message.role == "assistant").count()
    }

    pub fn first_call_id(&self) -> Option<&str> {
        self.blocks().find_map(|block| if let Block::ToolUse { id } = block { Some(id.as_str()) } else { None })
    }

    pub fn results(&self) -> Vec<ToolResult> {
        let result = |block: &Block| {
            let Block::ToolResult { content, is_error } = block else { return None };
            let text = content.iter().flat_map(Content::texts).collect::<Vec<_>>().join("\n");
            let json = serde_json::Deserializer::from_str(&text).into_iter().next().and_then(Result::ok);
            Some(ToolResult { json: json.unwrap_or_default(), text, is_error: *is_error })
        };
        self.blocks().filter_map(result).collect()
    }

    fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.messages.iter().flat_map(|message| match &message.content {
            Content::Text(_) => &[][..],
            Content::Blocks(blocks) => blocks,
        })
    }
}

impl Content {
    fn texts(&self) -> Vec<&str> {
        match self {
            Self::Text(text) => vec![text],
            Self::Blocks(blocks) => blocks
                .iter()
                .filter_map(|block| if let Block::Text { text } = block { Some(text.as_str()) } else { None })
                .collect(),
        }
    }
}
