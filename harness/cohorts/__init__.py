"""From a study to its cohort: the study file, observation, designs and histories."""
