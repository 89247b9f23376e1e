//! 95% intervals for scores that were measured task by task.
//!
//! A task's score is the share of its runs that passed. Runs of one task tend to end alike, so the
//! sample is the tasks, however many runs each had.

/// The normal distribution's 97.5th percentile.
const Z: f64 = 1.959_964;
/// The same percentile of Student's t, from one degree of freedom up.
const T: [f64; 9] = [
    12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262,
];
/// How many imagined all-or-nothing tasks are mixed into a spread, so that a few alike prove little.
const CAUTIOUS_TASKS: f64 = 4.0;

/// A measured value, and the range that holds the true one 95 times in 100.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

/// One number for each task, cut down to what an interval needs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sample {
    tasks: usize,
    sum: f64,
    sum_of_squares: f64,
}

impl Sample {
    pub fn add(&mut self, value: f64) {
        self.tasks += 1;
        self.sum += value;
        self.sum_of_squares += value * value;
    }

    pub fn tasks(&self) -> usize {
        self.tasks
    }

    /// Zero if there are no tasks.
    pub fn mean(&self) -> f64 {
        self.sum / self.tasks.max(1) as f64
    }

    /// The sample that this many tasks would give, if they went as these have.
    pub fn projected(&self, tasks: usize) -> Self {
        let factor = tasks as f64 / self.tasks.max(1) as f64;
        Self {
            tasks,
            sum: self.sum * factor,
            sum_of_squares: self.sum_of_squares * factor,
        }
    }

    /// For scores from 0 to 1: Wilson's interval, at the number of single runs that the tasks are worth.
    pub fn pass_rate(&self) -> Option<Interval> {
        if self.tasks == 0 {
            return None;
        }
        let rate = self.mean();
        let size = self.effective_size();

        let pull = Z * Z / size;
        let centre = (rate + pull / 2.0) / (1.0 + pull);
        let reach = Z * ((rate * (1.0 - rate) + pull / 4.0) / size).sqrt() / (1.0 + pull);
        Some(Interval {
            value: rate,
            low: (centre - reach).clamp(0.0, rate),
            high: (centre + reach).clamp(rate, 1.0),
        })
    }

    /// The number of tasks if each always passes or always fails, and more as far as they are seen to be alike.
    fn effective_size(&self) -> f64 {
        let tasks = self.tasks as f64;
        let rate = self.mean();
        let widest_variance = rate * (1.0 - rate);
        if widest_variance <= 0.0 {
            return tasks;
        }

        let squared_deviations = (self.sum_of_squares - self.sum * rate).max(0.0);
        let variance =
            (squared_deviations + CAUTIOUS_TASKS * widest_variance) / (tasks + CAUTIOUS_TASKS);
        tasks * widest_variance / variance
    }

    /// For differences between two setups' scores: a paired t interval.
    ///
    /// It counts one imagined win and one loss, or tasks that all agree would give it no width.
    pub fn difference(&self) -> Option<Interval> {
        if self.tasks == 0 {
            return None;
        }
        let size = self.tasks as f64 + 2.0;
        let centre = self.sum / size;
        let variance = (self.sum_of_squares + 2.0) / size - centre * centre;
        let reach = t_percentile(self.tasks - 1) * (variance / size).sqrt();

        let value = self.mean();
        Some(Interval {
            value,
            low: (centre - reach).max(-1.0).min(value),
            high: (centre + reach).min(1.0).max(value),
        })
    }
}

fn t_percentile(degrees_of_freedom: usize) -> f64 {
    if let Some(&listed) = T.get(degrees_of_freedom.saturating_sub(1)) {
        return listed;
    }

    // The first terms of its series around the normal distribution.
    let degrees = degrees_of_freedom as f64;
    let first = (Z.powi(3) + Z) / 4.0;
    let second = (5.0 * Z.powi(5) + 16.0 * Z.powi(3) + 3.0 * Z) / 96.0;
    Z + first / degrees + second / degrees.powi(2)
}
