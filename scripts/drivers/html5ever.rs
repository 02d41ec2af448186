//! Tokenizes a document with most kinds of markup, a few bytes at a time.

use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{BufferQueue, TagKind, Token, TokenSink, TokenSinkResult, Tokenizer};

const DOCUMENT: &str = r#"<!DOCTYPE html PUBLIC "-//W3C//DTD" 'x'><html lang=en><!-- a -- <!-- comment --!>
<title>a </b &amp; b</title><script>if (a < b) { <!-- <script> x </script> --> }</script>
<p class="a b" id='c' hidden / ><br/></p></><?pi?>< a <a b = c d=>&#x41;&nope;<!-"#;

struct Sink;

impl TokenSink for Sink {
    type Handle = ();

    fn process_token(&self, token: Token, _: u64) -> TokenSinkResult<()> {
        match token {
            Token::TagToken(tag) if tag.kind == TagKind::StartTag => match &*tag.name {
                "title" => TokenSinkResult::RawData(RawKind::Rcdata),
                "script" => TokenSinkResult::RawData(RawKind::ScriptData),
                _ => TokenSinkResult::Continue,
            },
            _ => TokenSinkResult::Continue,
        }
    }
}

#[test]
fn tokenizes() {
    for size in [3, DOCUMENT.len()] {
        let (tokenizer, input) = (Tokenizer::new(Sink, Default::default()), BufferQueue::default());
        for chunk in DOCUMENT.as_bytes().chunks(size) {
            input.push_back(str::from_utf8(chunk).unwrap().into());
            let _ = tokenizer.feed(&input);
        }
        tokenizer.end();
    }
}
