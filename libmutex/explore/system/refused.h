#ifndef LMX_EXPLORE_REFUSED_H
#define LMX_EXPLORE_REFUSED_H

/* Ends the run if a system call with this number would go round the model. */
void refuse_system_call(long number);

#endif
