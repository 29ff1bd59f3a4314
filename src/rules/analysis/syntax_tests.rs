use proptest::prelude::*;

use super::pattern::is_pattern;
use super::sensitive::{is_sensitive_identifier, is_sensitive_prose};
use super::syntax::*;
use crate::rules::catalog_tests::seeded;

/// Both lists are separated by `¦`.
#[track_caller]
fn assert_sorts(accepts: fn(&str) -> bool, accepted: &str, refused: &str) {
    for (texts, expected) in [(accepted, true), (refused, false)] {
        for text in texts.split('¦') {
            assert_eq!(accepts(text), expected, "{text:?}");
        }
    }
}

#[test]
fn uris() {
    assert_sorts(
        is_uri,
        "a:¦http:///a¦file:///a%20b¦db://u:p@h:70000/x?a[]=1¦http://[::1]:80/¦urn:a:b¦a://h:/",
        "¦/a¦1a:b¦a:b c¦a:%zz¦a:é¦skill://a:b/x¦a://[::1/¦a://[name]/¦a://x[::1]¦a:b\n¦a:{x}",
    );
}

#[test]
fn uri_templates() {
    assert_sorts(
        is_uri_template,
        "plain¦{a}¦n://t{/path*}{?q:20,a.b}¦{=a}¦é/%20{%41}",
        "¦{}¦{user-id}¦a b¦it's¦{a¦a}¦{a:0}¦{a:10000}¦{a..b}¦{a,}¦{{a}}¦100%¦\u{ffff}",
    );
}

#[test]
fn media_types() {
    assert_sorts(
        is_media_type,
        "text/plain¦a/b+json ;\tq=1;c=\"x \\\" y\"",
        "¦text¦plain text¦a/b;¦a/b; c¦a/b; c = d¦ a/b¦a/b ¦a/b;c=\"é\"",
    );
}

#[test]
fn timestamps() {
    assert_sorts(
        is_timestamp,
        "2024-02-29¦20250112¦2025-W02-7¦2025W02T15.5¦2025-01-12 15¦20250112T150058,5Z¦2025-01-12T15:00-0530",
        "¦2025-02-29¦2025-01¦2025-012¦0000-01-01¦2025-W53¦2025-01-00¦2025-01-12T24:00¦\
         2025-01-12T10:00:60¦2025-01-12T10:00z¦ 2025-01-12¦2025-01-12 ",
    );
}

#[test]
fn patterns() {
    assert_sorts(
        is_pattern,
        r"^\p{L}+$¦(?<n>a)\k<n>¦(?!a)b(?#c)¦^{.*}$¦[\w-.]+¦[a-z]]¦(?i)\Aa\Z¦(?P<n>a)(?P=n)¦[\x00-\x7f]{",
        r"(¦a)¦[a¦*a¦a**¦[z-a]¦a{2,1}¦a\",
    );
    let long = "word|".repeat(10_000);
    assert!(is_pattern(&long) && !is_pattern(&format!("({long}")));
    assert!(!is_pattern(&"(a)".repeat(10_000)));
}

#[test]
fn sensitive_wording() {
    assert_sorts(
        is_sensitive_identifier,
        "APIKey¦x-api-keys¦sessionToken¦userEmail¦db_credentials¦max_token_password",
        "region¦maxTokens¦page_token¦email_format¦secretary¦monkey",
    );
    assert_sorts(
        is_sensitive_prose,
        "Token.¦The user's phone number",
        "A secret level¦Sends email",
    );
}

#[test]
fn a_built_template_is_valid_until_it_loses_a_brace() {
    let variable = r"[a-z0-9_]{1,4}(\.[a-z]{1,3})?(:[1-9][0-9]{0,3}|\*)?";
    let pattern =
        format!(r"([a-zé:/?=]{{0,5}}\{{[+#./;?&]?{variable}(,{variable}){{0,2}}\}}){{1,4}}");
    let templates = proptest::string::string_regex(&pattern).unwrap();
    let outcome = seeded(256).run(&templates, |template| {
        prop_assert!(is_uri_template(&template));
        for (index, _) in template.match_indices(['{', '}']) {
            let broken = [&template[..index], &template[index + 1..]].concat();
            prop_assert!(!is_uri_template(&broken), "{broken}");
        }
        Ok(())
    });
    outcome.unwrap();
}
