//! Templates for one-line texts, such as `{feat|fix}({scope}): {summary}`.

use regex::Regex;

/// `{a|b}` is one of its alternatives, which may be empty. Any other `{name}` is some text.
pub struct Templates(Vec<(String, Regex)>);

impl Templates {
    pub fn new<'a>(templates: impl IntoIterator<Item = &'a str>) -> Result<Self, String> {
        let compiled = templates.into_iter().map(|template| Ok((template.to_owned(), compile(template)?)));
        compiled.collect::<Result<_, _>>().map(Self)
    }

    /// The first template that `text` fits.
    pub fn fitting(&self, text: &str) -> Option<&str> {
        self.0.iter().find(|(_, pattern)| pattern.is_match(text.trim())).map(|(template, _)| template.as_str())
    }
}

fn compile(template: &str) -> Result<Regex, String> {
    let (mut pattern, mut rest) = (String::from("^"), template);
    while let Some((literal, after)) = rest.split_once('{') {
        let (hole, after) =
            after.split_once('}').ok_or_else(|| format!("the template `{template}` has a `{{` with no `}}`"))?;
        let alternatives: Vec<String> = hole.split('|').map(regex::escape).collect();
        let filling = if alternatives.len() > 1 { alternatives.join("|") } else { ".+".to_owned() };
        pattern.push_str(&format!("{}(?:{filling})", regex::escape(literal)));
        rest = after;
    }
    Regex::new(&format!("{pattern}{}$", regex::escape(rest))).map_err(|error| error.to_string())
}
