//! Finds, by halving, the few items that spoil a test of many.

/// What one test says.
pub enum Answer<Fault> {
    Passes,
    Fails(Fault),
    /// The test could not be made, or no more may be.
    Unanswered,
}

/// The items, sorted by what the tests showed.
pub struct Bisection<Item, Fault> {
    /// These pass the test together.
    pub sound: Vec<Item>,
    /// Each of these fails it, when added to the sound ones before it.
    pub faulty: Vec<(Item, Fault)>,
    /// Each with the fault of the smallest group that it was tested in, if any.
    pub untested: Vec<(Item, Option<Fault>)>,
}

impl<Item, Fault> Default for Bisection<Item, Fault> {
    fn default() -> Self {
        Self { sound: Vec::new(), faulty: Vec::new(), untested: Vec::new() }
    }
}

impl<Item: Clone, Fault: Clone> Bisection<Item, Fault> {
    /// Tests `items` on top of the sound ones.
    pub fn add(&mut self, items: &[Item], test: &mut impl FnMut(&[Item]) -> Answer<Fault>) {
        self.add_part(items, None, test);
    }

    /// As [`Self::add`], for items that are known to fail together.
    pub fn add_failing(&mut self, items: &[Item], fault: Fault, test: &mut impl FnMut(&[Item]) -> Answer<Fault>) {
        if let [item] = items {
            return self.faulty.push((item.clone(), fault));
        }
        let (first, second) = items.split_at(items.len() / 2);
        let sound_before = self.sound.len();
        self.add_part(first, Some(&fault), test);
        if self.sound.len() == sound_before + first.len() && !second.is_empty() {
            self.add_failing(second, fault, test);
        } else {
            self.add_part(second, Some(&fault), test);
        }
    }

    fn add_part(&mut self, items: &[Item], of_whole: Option<&Fault>, test: &mut impl FnMut(&[Item]) -> Answer<Fault>) {
        if items.is_empty() {
            return;
        }
        match test(&[&self.sound, items].concat()) {
            Answer::Passes => self.sound.extend_from_slice(items),
            Answer::Fails(fault) => self.add_failing(items, fault, test),
            Answer::Unanswered => self.untested.extend(items.iter().map(|item| (item.clone(), of_whole.cloned()))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bisect(bad: &[usize], most_tests: usize) -> (Bisection<usize, ()>, usize) {
        let mut bisection = Bisection::default();
        let mut tests = 0;
        bisection.add(&Vec::from_iter(0..64), &mut |items| {
            if tests == most_tests {
                return Answer::Unanswered;
            }
            tests += 1;
            if items.iter().any(|item| bad.contains(item)) { Answer::Fails(()) } else { Answer::Passes }
        });
        (bisection, tests)
    }

    #[test]
    fn one_bad_item_is_found_in_few_tests() {
        for bad in 0..64 {
            let (bisection, tests) = bisect(&[bad], 99);
            assert_eq!((bisection.sound.len(), bisection.faulty), (63, vec![(bad, ())]));
            assert!(tests <= 13, "{tests} tests for {bad}");
        }
    }

    #[test]
    fn what_is_left_at_the_limit_keeps_the_fault_of_its_group() {
        let (bisection, _) = bisect(&[40, 50], 2);
        assert_eq!(bisection.sound, Vec::from_iter(0..32));
        assert_eq!(bisection.untested, Vec::from_iter((32..64).map(|item| (item, Some(())))));
    }
}
