//! Companies, their jobs, and the people who hold those, in tables that point at each other.

use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct JobId(u32);

struct Job {
    /// A position among the companies.
    employer: usize,
    /// One among the people.
    employee: Option<usize>,
    boss: Option<JobId>,
    salary: Option<u32>,
}

#[derive(Default)]
pub struct Register {
    companies: Vec<String>,
    people: Vec<String>,
    jobs: BTreeMap<JobId, Job>,
    opened: u32,
}

impl Register {
    pub fn found(&mut self, name: &str) -> usize {
        self.companies.push(name.to_owned());
        self.companies.len() - 1
    }

    pub fn open(&mut self, employer: usize, boss: Option<JobId>) -> JobId {
        self.opened += 1;
        self.jobs.insert(JobId(self.opened), Job { employer, employee: None, boss, salary: None });
        JobId(self.opened)
    }

    pub fn hire(&mut self, job: JobId, name: &str, salary: u32) {
        if let Some(job) = self.jobs.get_mut(&job) {
            (job.employee, job.salary) = (Some(self.people.len()), Some(salary));
            self.people.push(name.to_owned());
        }
    }

    /// False if the job would come to be above itself.
    pub fn put_under(&mut self, job: JobId, boss: JobId) -> bool {
        let mut above = std::iter::successors(Some(boss), |it| self.jobs[it].boss);
        if above.any(|it| it == job) {
            return false;
        }
        self.jobs.entry(job).and_modify(|it| it.boss = Some(boss));
        true
    }

    /// Its workers get its boss.
    pub fn close(&mut self, job: JobId) {
        let boss = self.jobs.remove(&job).and_then(|it| it.boss);
        for worker in self.jobs.values_mut().filter(|it| it.boss == Some(job)) {
            worker.boss = boss;
        }
    }
}
