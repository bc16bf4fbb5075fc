//! Plays the model. It takes its labels, and whether to comment, from the prompt that it is sent.

fn reply(conversation) {
    let prompt = conversation.prompt;
    let number = parse_int(text::find_all(prompt, "Read issue #([0-9]+)")[0]);
    if conversation.turn == 0 {
        return #{ calls: [#{ name: "mcp__github__issue_read", input: #{ method: "get", issue_number: number } }] };
    }
    if conversation.turn > 1 {
        return #{ text: "Done." };
    }

    let is_bug = text::matches(conversation.results[0].text, "(?i)crash|error");
    let rule = if is_bug { "a crash or an error, the label is" } else { "Otherwise the label is" };
    let label = text::find_all(prompt, rule + " `([^`]+)`").get(0) ?? "question";
    let calls = [#{ name: "mcp__safeoutputs__add_labels", input: #{ labels: [label] } }];
    if "Explain your choice in a comment." in prompt {
        calls.push(#{ name: "mcp__safeoutputs__add_comment", input: #{ body: `This reads as: ${label}.` } });
    }
    #{ calls: calls }
}
