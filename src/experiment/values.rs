//! Values that can be written in two ways.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeOwned, Error, MapAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A table, or `false` to go without it.
#[derive(Clone, Debug, PartialEq)]
pub struct Switch<T>(pub Option<T>);

impl<T> Switch<T> {
    pub fn off() -> Self {
        Self(None)
    }

    pub fn get(&self) -> Option<&T> {
        self.0.as_ref()
    }
}

impl<T: Default> Default for Switch<T> {
    fn default() -> Self {
        Self(Some(T::default()))
    }
}

impl<T: Serialize> Serialize for Switch<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Some(table) => table.serialize(serializer),
            None => serializer.serialize_bool(false),
        }
    }
}

// By hand, because an untagged enum would lose the position of errors inside the table.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for Switch<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct TableOrFalse<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for TableOrFalse<T> {
            type Value = Switch<T>;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a table ({} has the defaults) or false")
            }

            fn visit_bool<E: Error>(self, on: bool) -> Result<Switch<T>, E> {
                if on {
                    Err(E::invalid_value(Unexpected::Bool(on), &self))
                } else {
                    Ok(Switch(None))
                }
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Switch<T>, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map)).map(|table| Switch(Some(table)))
            }
        }

        deserializer.deserialize_any(TableOrFalse(PhantomData))
    }
}

/// A whole number, or `"auto"`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Auto(pub Option<u32>);

impl Serialize for Auto {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Some(number) => serializer.serialize_u32(number),
            None => serializer.serialize_str("auto"),
        }
    }
}

impl<'de> Deserialize<'de> for Auto {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = toml::Value::deserialize(deserializer)?;
        match value.as_integer().map(u32::try_from) {
            Some(Ok(number)) => Ok(Self(Some(number))),
            _ if value.as_str() == Some("auto") => Ok(Self(None)),
            _ => Err(Error::custom(format!(
                "invalid value: {value}, expected a whole number from 0 up, or \"auto\""
            ))),
        }
    }
}

/// `false`, `true` or `"aggressive"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "toml::Value", into = "toml::Value")]
pub enum Culling {
    Off,
    Frustum,
    Aggressive,
}

impl Culling {
    pub fn is_on(self) -> bool {
        self != Self::Off
    }
}

impl From<Culling> for toml::Value {
    fn from(culling: Culling) -> Self {
        if culling == Culling::Aggressive { "aggressive".into() } else { culling.is_on().into() }
    }
}

impl TryFrom<toml::Value> for Culling {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let known = [Self::Off, Self::Frustum, Self::Aggressive]
            .into_iter()
            .find(|known| value == (*known).into());
        known.ok_or_else(|| {
            format!("invalid value: {value}, expected true, false or \"aggressive\"")
        })
    }
}

/// A list, which needs no brackets around a single value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OneOrMore<T>(pub Vec<T>);

impl<T: Serialize> Serialize for OneOrMore<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.as_slice() {
            [only] => only.serialize(serializer),
            list => list.serialize(serializer),
        }
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for OneOrMore<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let list = match toml::Value::deserialize(deserializer)? {
            toml::Value::Array(list) => list,
            one => vec![one],
        };
        let values = list.into_iter().map(|one| {
            one.try_into().map_err(|cause: toml::de::Error| D::Error::custom(cause.message()))
        });
        values.collect::<Result<_, _>>().map(Self)
    }
}

/// Reads a list of exactly `N` values. Plain arrays would drop any further ones without a word.
pub fn exactly<'de, D, T, const N: usize>(deserializer: D) -> Result<[T; N], D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de>,
{
    Vec::<T>::deserialize(deserializer)?.try_into().map_err(|list: Vec<T>| {
        Error::custom(format!("this list has {} values, expected {N}", list.len()))
    })
}

/// [`exactly`], for a key whose default is worked out later.
pub fn point<'de, D: Deserializer<'de>, const N: usize>(
    deserializer: D,
) -> Result<Option<[f64; N]>, D::Error> {
    exactly(deserializer).map(Some)
}
