use super::*;
use crate::text::Redactor;

fn classes(text: &str) -> Vec<&'static str> {
    secrets_in(text).iter().map(|secret| secret.class).collect()
}

fn key_block(body: &str) -> String {
    let kind = "RSA PRIVATE KEY";
    format!("-----BEGIN {kind}-----\n{body}\n-----END {kind}-----")
}

fn token() -> String {
    format!("eyJ{}.eyJ{}.{}", made_up(17), made_up(40), made_up(43))
}

#[test]
fn every_format_is_named_and_masked_whole() {
    let samples = [
        format!("AKIA{}", made_up(16).to_uppercase()),
        format!("ghp_{}", made_up(36)),
        format!("glpat-{}", made_up(20)),
        format!("xoxb-{}-{}", 1_u64 << 40, made_up(24)),
        format!("sk_live_{}", made_up(24)),
        format!("sk-ant-api03-{}", made_up(95)),
        format!("sk-proj-{}", made_up(80)),
        format!("AIza{}", made_up(35)),
        format!("GOCSPX-{}", made_up(28)),
        format!("npm_{}", made_up(36)),
        format!("pypi-AgE{}", made_up(90)),
        format!("hf_{}", made_up(34)),
        format!("SG.{}.{}", made_up(22), made_up(43)),
        format!("dop_v1_{}", crate::text::digest_text("seed")),
        key_block(&format!("Proc-Type: 4,ENCRYPTED\n\n{}\nab==", made_up(64))),
        token(),
        made_up(32),
    ];
    assert_eq!(samples.len(), FORMATS.len());
    for (sample, format) in samples.iter().zip(&FORMATS) {
        let text = format!("Envoyé: Bearer {sample}. Done");
        assert_eq!(classes(&text), [format.class]);
        assert_eq!(Redactor::default().text(&text).unescaped(), "Envoyé: Bearer [redacted]. Done");
    }
}

#[test]
fn a_key_without_a_footer_is_masked_to_the_end_of_its_body() {
    let block = key_block(&format!("{0}\n{0}", made_up(64)));
    let text = format!("{} and so on", block.rsplit_once('\n').unwrap().0);
    assert_eq!(Redactor::default().text(&text).unescaped(), "[redacted] and so on");
}

#[test]
fn samples_and_look_alikes_are_no_secrets() {
    for text in [
        "Tokens start with ghp_ or github_pat_, keys with sk-ant-<your key>.".to_owned(),
        format!("ghp_{}", made_up(20)),
        format!("ghp_{}", "x".repeat(36)),
        format!("ghp_{}{}", made_up(20), "0".repeat(16)),
        format!("AKIA{}EXAMPLE", made_up(9).to_uppercase()),
        format!("sk_test_{}", made_up(24)),
        "sk-ant-followed-by-the-rest-of-the-console-key".to_owned(),
        format!("task-{}", made_up(48)),
        format!("commit {}", crate::text::digest_text("seed")),
        "id 3f2b8c1e-9d4a-4e6f-8a7b-1c2d3e4f5a6b".to_owned(),
        "Bearer YOUR_ACCESS_TOKEN_GOES_RIGHT_HERE".to_owned(),
        "Bearer SERVICE_OAUTH2_ACCESS_TOKEN".to_owned(),
        "Bearer authentication/authorization".to_owned(),
        format!("eyJ{}.eyJ{}.", made_up(17), made_up(40)),
        format!("Bearer eyJ{}...", made_up(20)),
        format!("Bearer {}…", made_up(24)),
        key_block("<your key>"),
        key_block(&made_up(64)).replace("PRIVATE", "PUBLIC"),
    ] {
        assert_eq!(classes(&text), [""; 0], "{text}");
    }
}
