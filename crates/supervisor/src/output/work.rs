//! Recognises the first output which shows that a program is training, and no longer starting.

/// A program that has printed this much with no such line is not searched any further.
pub const MAX_SEARCHED_BYTES: usize = 16 << 20;

const MEASURES: [&str; 2] = ["loss", "step"];
/// A line with one of these tells of the preparations, as in "resuming from step 500".
const PREPARATIONS: [&str; 6] = ["resum", "restor", "load", "checkpoint", "ckpt", "start"];

/// Whether a line gives a loss or a step, such as `step 12` or `{'train_loss': 0.3}`.
pub fn is_shown_by(lines: &[u8]) -> bool {
    let text = String::from_utf8_lossy(lines).to_ascii_lowercase();
    text.lines().any(|line| {
        let has_value = |measure: &&str| {
            line.match_indices(measure).any(|(position, _)| {
                let value = line[position + measure.len()..].trim_start_matches([' ', ':', '=', '\'', '"', '[', '-']);
                value.starts_with(|c: char| c.is_ascii_digit())
            })
        };
        MEASURES.iter().any(has_value) && !PREPARATIONS.iter().any(|word| line.contains(word))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_loss_or_a_step_shows_work() {
        for (line, is_work) in [
            ("rank 0 step 12", true),
            ("Epoch 3: Loss=-0.52", true),
            ("{'loss': '0.31', 'epoch': 0.02}", true),
            ("Step [10/500]", true),
            ("10/100 - 5ms/step - val_loss: 0.3000", true),
            ("Resuming from step 500", false),
            ("loaded checkpoint (step 500, loss 0.3)", false),
            ("max_steps=1000 loss=mse", false),
            ("Setting OMP_NUM_THREADS environment variable to be 1", false),
        ] {
            assert_eq!(super::is_shown_by(line.as_bytes()), is_work, "{line}");
        }
    }
}
