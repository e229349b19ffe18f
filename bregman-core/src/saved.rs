//! Serde for types that keep caches and invariants. Not part of the stable API.

/// Saves a type as the listed fields, and loads it through a constructor that checks them.
#[doc(hidden)]
#[macro_export]
macro_rules! saved_as {
    ($type:ty, |$this:ident| { $($field:ident: $kind:ty = $value:expr),* $(,)? } => $build:expr) => {
        const _: () = {
            #[derive(serde::Serialize, serde::Deserialize)]
            #[serde(deny_unknown_fields)]
            struct Saved {
                $($field: $kind),*
            }

            impl serde::Serialize for $type {
                fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                    let $this = self;
                    serde::Serialize::serialize(&Saved { $($field: $value),* }, to)
                }
            }

            impl<'de> serde::Deserialize<'de> for $type {
                fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                    let Saved { $($field),* } = serde::Deserialize::deserialize(from)?;
                    $build.map_err(serde::de::Error::custom)
                }
            }
        };
    };
}

saved_as!(crate::Scaling, |this| {
    centre: Vec<f64> = this.centre().to_vec(),
    scale: Vec<f64> = this.scale().to_vec(),
} => Self::new(centre, scale));
