use std::f64::consts::{LN_2, SQRT_2};

use bregman_core::kernel::elementary::{Math, vectorised};

/// The function f that each of a product of [`Experts`](crate::Experts) applies to its filter's output.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Expert {
    /// −√2·|u|, as in Eq. 26. Its kink rules out score matching and denoising.
    Laplace,
    /// −ln cosh u: a smooth peak with exponential tails.
    LogCosh,
    /// −2·ln(1 + u²): Student's t with three degrees of freedom and unit variance.
    Student,
    /// ln(1 + eᵘ): a hidden binary unit, summed out. It grows, so it needs a Gaussian term.
    Softplus,
}

impl Expert {
    /// f(u) and its first four derivatives. At a kink they are 0.
    pub fn derivatives(self, u: f64) -> [f64; 5] {
        self.jet(Math::SCALAR, u)
    }

    /// Inlined, so that what a caller does not read is never computed.
    #[inline(always)]
    fn jet(self, math: Math, u: f64) -> [f64; 5] {
        match self {
            Self::Laplace => {
                let slope = if u == 0.0 { 0.0 } else { SQRT_2.copysign(-u) };
                [-SQRT_2 * u.abs(), slope, 0.0, 0.0, 0.0]
            }
            Self::LogCosh => {
                let sigmoid = math.sigmoid(2.0 * u);
                let tanh = sigmoid.value - sigmoid.complement;
                let bend = 4.0 * sigmoid.value * sigmoid.complement;
                let value = LN_2 - 0.5 * (sigmoid.softplus + sigmoid.softplus_of_negative);
                let fourth = 2.0 * bend * (bend - 2.0 * tanh * tanh);
                [value, -tanh, -bend, 2.0 * bend * tanh, fourth]
            }
            Self::Student => {
                let spread = 1.0 + u * u;
                let w = 1.0 / spread;
                [
                    -2.0 * math.ln(spread),
                    -4.0 * w * u,
                    4.0 * w * (1.0 - 2.0 * w),
                    8.0 * w * w * u * (4.0 * w - 1.0),
                    24.0 * w * w * (8.0 * w * (w - 1.0) + 1.0),
                ]
            }
            Self::Softplus => {
                let sigmoid = math.sigmoid(u);
                let bend = sigmoid.value * sigmoid.complement;
                let third = bend * (sigmoid.complement - sigmoid.value);
                [
                    sigmoid.softplus,
                    sigmoid.value,
                    bend,
                    third,
                    bend * (1.0 - 6.0 * bend),
                ]
            }
        }
    }

    /// The N derivatives of power·f from order FROM on, at every input.
    pub(super) fn table<const FROM: usize, const N: usize>(
        self,
        power: f64,
        inputs: &[f64],
    ) -> [Vec<f64>; N] {
        #[inline(always)]
        fn fill<const FROM: usize, const N: usize>(
            kind: Expert,
            math: Math,
            power: f64,
            inputs: &[f64],
            table: &mut [Vec<f64>; N],
        ) {
            let mut outputs = table.each_mut().map(|row| &mut row[..inputs.len()]);
            for (index, &u) in inputs.iter().enumerate() {
                let jet = kind.jet(math, u);
                for (order, output) in outputs.iter_mut().enumerate() {
                    output[index] = power * jet[FROM + order];
                }
            }
        }

        let mut table = [(); N].map(|()| vec![0.0; inputs.len()]);
        let out = &mut table;
        vectorised(
            // One loop for each kind keeps the choice out of the lanes.
            #[inline(always)]
            |math| match self {
                Self::Laplace => fill::<FROM, N>(Self::Laplace, math, power, inputs, out),
                Self::LogCosh => fill::<FROM, N>(Self::LogCosh, math, power, inputs, out),
                Self::Student => fill::<FROM, N>(Self::Student, math, power, inputs, out),
                Self::Softplus => fill::<FROM, N>(Self::Softplus, math, power, inputs, out),
            },
        );
        table
    }
}
