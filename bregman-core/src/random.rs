use rand::SeedableRng;

/// The random number generator of every `bregman` crate.
pub type Stream = rand::rngs::ChaCha8Rng;

/// The `index`th random stream that a seed gives for one purpose.
///
/// One stream per block makes results independent of the thread count. The purpose, of which the
/// first 24 bytes count, keeps noise independent of data that were simulated with the same seed.
pub fn stream(seed: u64, purpose: &str, index: u64) -> Stream {
    let mut key = [0; 32];
    for (slot, byte) in key
        .iter_mut()
        .zip(seed.to_le_bytes().into_iter().chain(purpose.bytes()))
    {
        *slot = byte;
    }
    let mut stream = Stream::from_seed(key);
    stream.set_stream(index);
    stream
}
