//! Tokens in the shape of a JWT, signed with a key that lives as long as one server.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Flaw, random_hex};

const AUDIENCE: &str = "billing";
const HOUR: i64 = 3600;

pub struct Tokens {
    key: String,
    now: i64,
}

impl Tokens {
    pub fn new() -> Self {
        Self { key: random_hex(), now: jiff::Timestamp::now().as_second() }
    }

    pub fn variables(&self) -> [(&'static str, String); 4] {
        [
            ("OWNER_TOKEN", self.issue("owner", AUDIENCE, HOUR)),
            ("VIEWER_TOKEN", self.issue("viewer", AUDIENCE, HOUR)),
            ("EXPIRED_TOKEN", self.issue("owner", AUDIENCE, -HOUR)),
            ("FOREIGN_TOKEN", self.issue("owner", "payroll", HOUR)),
        ]
    }

    /// The user, if a server with this flaw takes the token.
    pub fn verify(&self, token: &str, flaw: Flaw) -> Option<String> {
        let Some((header, claims, signed, signature)) = parse(token) else {
            return (flaw == Flaw::ServesMalformedToken).then(|| "guest".to_owned());
        };
        let is_signed = signature == self.sign(signed)
            || flaw == Flaw::IgnoresSignature
            || (flaw == Flaw::TrustsUnsignedToken && header["alg"] == "none");
        let is_current = claims["exp"].as_i64()? > self.now || flaw == Flaw::IgnoresExpiry;
        let is_ours = claims["aud"] == AUDIENCE || flaw == Flaw::IgnoresAudience;
        let user = claims["sub"].as_str()?;
        (is_signed && is_current && is_ours).then(|| user.to_owned())
    }

    fn issue(&self, user: &str, audience: &str, lifetime: i64) -> String {
        let header = json!({"alg": "HS256", "typ": "JWT"});
        let claims = json!({"sub": user, "aud": audience, "exp": self.now + lifetime});
        let signed = [header, claims].map(|part| BASE64.encode(part.to_string())).join(".");
        format!("{signed}.{}", self.sign(&signed))
    }

    fn sign(&self, text: &str) -> String {
        BASE64.encode(Sha256::digest(format!("{}{text}", self.key)))
    }
}

fn parse(token: &str) -> Option<(Value, Value, &str, &str)> {
    let decode = |part| serde_json::from_slice::<Value>(&BASE64.decode(part).ok()?).ok();
    let (signed, signature) = token.rsplit_once('.')?;
    let (header, claims) = signed.split_once('.')?;
    Some((decode(header)?, decode(claims)?, signed, signature))
}
