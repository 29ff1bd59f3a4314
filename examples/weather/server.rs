//! What the server offers. Doc comments on tools and fields become their descriptions.

use std::borrow::Cow;

use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{Implementation, ProtocolVersion, ServerCapabilities, ServerConfig};
use rmcp::schemars::{self, JsonSchema};
use rmcp::{Json, ServerHandler, tool, tool_handler, tool_router};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy)]
pub struct Weather {
    pub modern_only: bool,
}

#[derive(Deserialize, JsonSchema)]
struct HumidAir {
    /// Air temperature in degrees Celsius.
    celsius: f64,
    /// Relative humidity in percent, from 1 to 100.
    humidity: f64,
}

#[derive(Deserialize, JsonSchema)]
struct MovingAir {
    /// Air temperature in degrees Celsius, at most 10.
    celsius: f64,
    /// Wind speed in kilometres per hour, at least 5.
    wind_speed: f64,
}

#[derive(Serialize, JsonSchema)]
struct Temperature {
    /// Degrees Celsius, to one decimal.
    celsius: f64,
}

fn temperature(celsius: f64) -> Json<Temperature> {
    Json(Temperature { celsius: (celsius * 10.0).round() / 10.0 })
}

#[tool_router]
impl Weather {
    /// Works out the temperature at which dew or fog forms, from air temperature and humidity.
    #[tool(title = "Dew point", annotations(read_only_hint = true, open_world_hint = false))]
    fn dew_point(
        &self,
        Parameters(air): Parameters<HumidAir>,
    ) -> Result<Json<Temperature>, String> {
        if !(1.0..=100.0).contains(&air.humidity) {
            return Err("Give a humidity from 1 to 100.".into());
        }
        // The Magnus formula.
        let gamma = (air.humidity / 100.0).ln() + 17.62 * air.celsius / (243.12 + air.celsius);
        Ok(temperature(243.12 * gamma / (17.62 - gamma)))
    }

    /// Works out how cold the air feels on bare skin, from air temperature and wind speed.
    #[tool(title = "Wind chill", annotations(read_only_hint = true, open_world_hint = false))]
    fn wind_chill(
        &self,
        Parameters(air): Parameters<MovingAir>,
    ) -> Result<Json<Temperature>, String> {
        if air.celsius > 10.0 || air.wind_speed < 5.0 {
            return Err("Wind chill needs at most 10 °C and at least 5 km/h.".into());
        }
        let wind = air.wind_speed.powf(0.16);
        Ok(temperature(13.12 + 0.6215 * air.celsius + (0.3965 * air.celsius - 11.37) * wind))
    }
}

#[tool_handler]
impl ServerHandler for Weather {
    // It has no icon and no website, which leaves an audit something to find.
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("weather", "1.0.0").with_title("Weather"))
            .with_instructions("Derives dew point and wind chill from readings in metric units.")
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        if self.modern_only {
            vec![ProtocolVersion::V_2026_07_28].into()
        } else {
            ProtocolVersion::KNOWN_VERSIONS.into()
        }
    }
}
