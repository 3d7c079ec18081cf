"""From records to a cohort: study files, source formats, code systems, designs and the simulator."""
