<opsa-mef><define-fault-tree name="F"><define-gate name="top"><and><event name="a"/><event name="b"/><event name="c"/>
<event name="d"/></and></define-gate></define-fault-tree>
<define-parameter name="p" unit="hours-1"><mul><lognormal-deviate><float value="1e-5"/><int value="3"/><float value="0.95"/>
</lognormal-deviate><ite><bool value="true"/><int value="1"/><pi/></ite></mul></define-parameter>
<define-basic-event name="a"><exponential><parameter name="p"/><system-mission-time/></exponential></define-basic-event>
<define-basic-event name="b"><periodic-test><parameter name="p"/><int value="720"/><int value="720"/><system-mission-time/>
</periodic-test></define-basic-event>
<define-basic-event name="c"><periodic-test><parameter name="p"/><float value="0.1"/><int value="720"/><int value="24"/>
<system-mission-time/></periodic-test></define-basic-event>
<define-basic-event name="d"><Weibull><int value="9000"/><int value="2"/><int value="0"/><system-mission-time/></Weibull>
</define-basic-event></opsa-mef>
