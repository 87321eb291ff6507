//! Prints the results.

use std::time::Duration;

use crate::measure::Work;

pub struct Row {
    pub name: &'static str,
    pub work: Work,
    /// Ours first, and then each peer's that the job has.
    pub seconds: Vec<f64>,
    /// On a GPU, ours with one item a thread.
    pub unwidened: Option<f64>,
    /// On the CPU it includes the run.
    pub first_launch: Duration,
}

impl Row {
    fn rate(&self, contestant: usize) -> Option<f64> {
        let (Work::Bytes(amount) | Work::Flops(amount) | Work::Items(amount)) = self.work;
        Some(amount as f64 / 1e9 / self.seconds.get(contestant)?)
    }

    /// How many times as fast as a peer we are.
    fn ratio(&self, peer: usize) -> Option<f64> {
        Some(self.seconds.get(1 + peer)? / self.seconds[0])
    }
}

fn cell(number: Option<f64>, digits: usize) -> String {
    number.map_or(format!("{:>12}", ""), |number| {
        format!("{number:12.digits$}")
    })
}

pub fn print(rows: &[Row], peers: &[&str]) {
    print!("{:14}{:>9}{:>12}", "kernel", "unit", "gridlane");
    peers
        .iter()
        .for_each(|peer| print!("{peer:>12}{:>12}", "ratio"));
    println!("{:>12}{:>12}{:>12}", "of round", "widening", "first, ms");
    for row in rows {
        let unit = match row.work {
            Work::Bytes(_) => "GB/s",
            Work::Flops(_) => "GFLOP/s",
            Work::Items(_) => "Gitem/s",
        };
        let digits = if row.rate(0) < Some(10.0) { 3 } else { 1 };
        print!("{:14}{unit:>9}{}", row.name, cell(row.rate(0), digits));
        (0..peers.len()).for_each(|peer| {
            print!(
                "{}{}",
                cell(row.rate(1 + peer), digits),
                cell(row.ratio(peer), 2)
            )
        });
        let round = rows.iter().find(|round| {
            row.name
                .split_once('/')
                .is_some_and(|(name, _)| name == round.name)
        });
        let of_round = round.and_then(|round| Some(row.rate(0)? / round.rate(0)?));
        println!(
            "{}{}{}",
            cell(of_round, 2),
            cell(row.unwidened.map(|it| it / row.seconds[0]), 2),
            cell(Some(row.first_launch.as_secs_f64() * 1e3), 1)
        );
    }
    let round: Vec<&Row> = rows.iter().filter(|row| !row.name.contains('/')).collect();
    let tuned: Vec<&Row> = round
        .iter()
        .copied()
        .filter(|row| row.seconds.len() > 2)
        .collect();
    let first_nine: Vec<&Row> = round
        .iter()
        .copied()
        .take_while(|row| row.name != "spmv")
        .collect();
    geomean("all the kernels", &round, 0, peers);
    geomean("triad to activate", &first_nine, 0, peers);
    if tuned.len() < round.len() {
        geomean("those with a tuned peer", &tuned, 0, peers);
        geomean("those with a tuned peer", &tuned, 1, peers);
    } else {
        geomean("all the kernels", &round, 1, peers);
        geomean("triad to activate", &first_nine, 1, peers);
    }
}

fn geomean(of: &str, rows: &[&Row], peer: usize, peers: &[&str]) {
    let logs: Vec<f64> = rows
        .iter()
        .filter_map(|row| row.ratio(peer))
        .map(f64::ln)
        .collect();
    if !logs.is_empty() {
        let mean = (logs.iter().sum::<f64>() / logs.len() as f64).exp();
        println!(
            "geomean of {of} ({}): {mean:.2} times {}",
            logs.len(),
            peers[peer]
        );
    }
}
