# Each plain program as it should be, and once with each of its bugs. Included by the Makefile.

# plain(SOURCE, COMPILER, NAME, BUGS)
define plain
PLAIN_EXAMPLES += $(addprefix $(BUILD)/examples/plain/,$(3) $(4))
$(addprefix $(BUILD)/examples/plain/,$(3) $(4)): $(BUILD)/examples/plain/%: demos/examples/plain/$(1) | has-mpi
	$$(STEP) $(2) $$(if $$(filter $(4),$$*),-DBUG=$$$$(echo $$* | tr a-z A-Z)) $$(LDFLAGS) $$< -o $$@
endef

PLAIN_CC = $(MPICC) $(PUBLIC_FLAGS)
PLAIN_CXX = $(MPICXX) $(PUBLIC_CXXFLAGS)

$(eval $(call plain,ricart_agrawala.c,$$(PLAIN_CC),correct,tie stale_clock early_release lost_ack torn_request lost_wakeup))
$(eval $(call plain,lamport.c,$$(PLAIN_CC),lamport,no_acks tag_by_tag))
$(eval $(call plain,token_ring.c,$$(PLAIN_CC),token_ring,late_clear))
$(eval $(call plain,handover.c,$$(PLAIN_CC),handover,overtaken))
$(eval $(call plain,docks_and_workers.c,$$(PLAIN_CC),docks_and_workers,crossed overbooked))
$(eval $(call plain,ring_election.c,$$(PLAIN_CC),ring_election,lowest_wins own_number))
ifneq ($(HAS_CXX),)
$(eval $(call plain,coordinator.cpp,$$(PLAIN_CXX),coordinator,stale_reply time_out asks_twice))
endif

all: $(PLAIN_EXAMPLES)
